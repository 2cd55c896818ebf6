package shopapi

import (
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// The routes about money.
var (
	ReportPayment = route[ToOrder[PaymentReport], Order]("reportPayment", "POST /v1/admin/orders/{id}/payment", Admin,
		"Report a payment; one that cannot be applied is recorded, and gets 409 refund_due").forPaymentsToo()
	RefundOrder = route[ToOrder[Refund], Order]("refundOrder", "POST /v1/admin/orders/{id}/refund", Support,
		"Refund a paid order")
	ListPayments = route[PaymentsQuery, page.List[Payment]]("listPayments", "GET /v1/admin/payments", Viewer,
		"List payments, newest first")
	SettleRefund = route[PaymentPath, Payment]("settleRefund", "POST /v1/admin/payments/{reference}/refunded", Support,
		"Record that a refund which was due has been made")
)

// Payment is money that the shop has reported. It looks the same inside and outside.
type Payment = orderapi.Payment

// PaymentPath names a payment.
type PaymentPath struct {
	Reference string `path:"reference"`
}

// PaymentsQuery filters payments by the fields that are set.
type PaymentsQuery struct {
	Status    orderapi.PaymentStatus `query:"status"`
	Reference string                 `query:"reference" maxLength:"128"`
	page.Request
}

// PaymentReport is the body that reports a payment.
type PaymentReport struct {
	Reference string `json:"reference" minLength:"1" maxLength:"128" doc:"The payment provider's id of the payment."`
	Amount    *int64 `json:"amount" minimum:"0" maximum:"9e15"`
}

// Refund is the optional body of a refund.
type Refund struct {
	Restock *bool `json:"restock,omitzero" default:"true" doc:"Whether the units go back on sale."`
}
