package orderapi

import (
	"time"

	"seckill/internal/page"
	"seckill/internal/rpc"
)

// PaymentStatus is what became of a payment.
type PaymentStatus string

// The statuses of a payment.
const (
	PaymentApplied   PaymentStatus = "applied"
	PaymentRefundDue PaymentStatus = "refund_due"
	PaymentRefunded  PaymentStatus = "refunded"
)

// Payment is money that the shop has reported, whether or not it could be applied.
type Payment struct {
	Reference string        `json:"reference"`
	OrderID   string        `json:"order_id"`
	Amount    int64         `json:"amount"`
	Status    PaymentStatus `json:"status"`
	// Reason says why the payment could not be applied.
	Reason     string     `json:"reason,omitzero"`
	CreatedAt  time.Time  `json:"created_at"`
	RefundedAt *time.Time `json:"refunded_at,omitzero"`
}

// Report is the shop's word that an order was paid.
type Report struct {
	OrderID   string `json:"order_id"`
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
}

// PaymentQuery filters payments by the fields that are set.
type PaymentQuery struct {
	Status    PaymentStatus `json:"status,omitzero"`
	Reference string        `json:"reference,omitzero"`
	Page      page.Request  `json:"page,omitzero"`
}

// The calls about payments.
const (
	// Pay records a payment. If it cannot be applied, the error is refund_due, and so is that of every replay.
	Pay          rpc.Endpoint[Report, Order]                    = "/rpc/payments/report"
	ListPayments rpc.Endpoint[PaymentQuery, page.List[Payment]] = "/rpc/payments/list"
	// SettleRefund marks the refund that was due on a reference as made.
	SettleRefund rpc.Endpoint[string, Payment] = "/rpc/payments/refunded"
)
