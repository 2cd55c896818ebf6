package orderapi

import (
	"time"

	"seckill/internal/rpc"
)

// MaxRefunds bounds the refunds that can be reported for one order.
const MaxRefunds = 1000

// RefundStatus is what became of a refund.
type RefundStatus string

// The statuses of a refund.
const (
	RefundApplied RefundStatus = "applied"
	// RefundWaiting came before its payment, and is applied together with it.
	RefundWaiting RefundStatus = "waiting"
	// RefundRejected came before its payment, and then turned out to be more than was left of it.
	RefundRejected RefundStatus = "rejected"
)

// RefundRecord is money that has gone back to a buyer.
type RefundRecord struct {
	// Reference is the provider's. A refund that an operator recorded as a whole has none.
	Reference string `json:"reference,omitzero"`
	// Payment is the reference of the payment that was refunded. A waiting refund may not name one.
	Payment   string       `json:"payment,omitzero"`
	Amount    int64        `json:"amount"`
	Quantity  int          `json:"quantity"`
	Restock   bool         `json:"restock"`
	Status    RefundStatus `json:"status"`
	CreatedAt time.Time    `json:"created_at"`
}

// RefundReport is the shop's word that some of a payment has gone back. Amount and Quantity are not both 0.
type RefundReport struct {
	OrderID   string `json:"order_id"`
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
	// Quantity is the units that come back, and Restock whether they go on sale again.
	Quantity int  `json:"quantity,omitzero"`
	Restock  bool `json:"restock"`
	// Payment is the refunded payment's reference. By default it is the one that was applied.
	Payment string `json:"payment,omitzero"`
	Cause   Cause  `json:"cause,omitzero"`
}

// RefundReceipt is the reply to a RefundReport.
type RefundReceipt struct {
	// Order has only its id, payments and refunds if there is no such order.
	Order Order `json:"order"`
	// Waiting is set while the refund's payment has not come.
	Waiting bool `json:"waiting,omitzero"`
}

// Refunding asks for all that is left of a paid order to be refunded.
type Refunding struct {
	ID      string `json:"id"`
	Restock bool   `json:"restock"`
	Cause   Cause  `json:"cause,omitzero"`
}

// The calls about refunds.
var (
	Refund       = &rpc.Grouped[Refunding, Order]{Path: "/rpc/orders/refund"}
	ReportRefund = &rpc.Grouped[RefundReport, RefundReceipt]{Path: "/rpc/refunds/report"}
)
