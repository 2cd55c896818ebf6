package orderapi

import (
	"time"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// PaymentStatus is what became of a payment.
type PaymentStatus string

// The statuses of a payment.
const (
	PaymentApplied   PaymentStatus = "applied"
	PaymentRefundDue PaymentStatus = "refund_due"
	PaymentRefunded  PaymentStatus = "refunded"
	// PaymentWaiting came before its order, whose purchase may still be queued. It has no verdict yet.
	PaymentWaiting PaymentStatus = "waiting"
)

// Payment is money that the shop has reported, whether or not it could be applied.
type Payment struct {
	Reference string `json:"reference"`
	OrderID   string `json:"order_id"`
	Amount    int64  `json:"amount"`
	// Currency is the one that the report named, or else the order's.
	Currency       string        `json:"currency,omitzero"`
	RefundedAmount int64         `json:"refunded_amount"`
	Status         PaymentStatus `json:"status"`
	// Reason says why the payment could not be applied.
	Reason     string     `json:"reason,omitzero"`
	CreatedAt  time.Time  `json:"created_at"`
	RefundedAt *time.Time `json:"refunded_at,omitzero"`
	// RefundedBy is the actor of the refund that completed the amount.
	RefundedBy string `json:"refunded_by,omitzero"`
	// AlreadyRefunded is set only in a reply of SettleRefund, if that call changed nothing.
	AlreadyRefunded bool `json:"already_refunded,omitzero"`
}

// Report is the shop's word that an order was paid.
type Report struct {
	OrderID   string `json:"order_id"`
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
	// Currency, if set, must be the order's. It is in upper case.
	Currency string `json:"currency,omitzero"`
	Cause    Cause  `json:"cause,omitzero"`
}

// Settling is the word that what was due on a payment has been sent back.
type Settling struct {
	Reference string `json:"reference"`
	Cause     Cause  `json:"cause,omitzero"`
}

// Takings is the money of one sale. Payments that could not be applied count in neither sum.
type Takings struct {
	// PaidAmount includes what has since been refunded.
	PaidAmount     int64 `json:"paid_amount"`
	RefundedAmount int64 `json:"refunded_amount"`
}

// PaymentQuery filters payments by the fields that are set.
type PaymentQuery struct {
	Status    PaymentStatus `json:"status,omitzero"`
	Reference string        `json:"reference,omitzero"`
	Page      page.Request  `json:"page,omitzero"`
}

// ErrEarlyPayment is the verdict on a payment that has been stored and is waiting for its order.
var ErrEarlyPayment = problem.New(problem.Unavailable, "the payment is recorded, and its order may still be on its way; report it again for the verdict")

// The calls about one payment.
var (
	// Pay records a payment. If it cannot be applied, the error is refund_due, and so is that of every replay.
	Pay = &rpc.Grouped[Report, Order]{Path: "/rpc/payments/report"}
	// SettleRefund marks the refund that was due on a reference as made.
	SettleRefund = &rpc.Grouped[Settling, Payment]{Path: "/rpc/payments/refunded"}
)

// The other calls about payments.
const (
	ListPayments rpc.Endpoint[PaymentQuery, page.List[Payment]] = "/rpc/payments/list"
	// ListEarlyPayments returns the ids of the orders that payments are waiting for.
	ListEarlyPayments rpc.Endpoint[rpc.None, []string] = "/rpc/payments/list-early"
	// JudgeEarlyPayments applies waiting payments whose orders have come. It takes the ids of purchases that were in no
	// queue a moment ago. If one of those has no order, its payment becomes a refund that is due.
	JudgeEarlyPayments rpc.Endpoint[[]string, rpc.None] = "/rpc/payments/judge-early"
	// SaleTakings costs the same however many orders the sale has.
	SaleTakings rpc.Endpoint[string, Takings] = "/rpc/payments/takings"
)
