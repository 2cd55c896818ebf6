package shopapi

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// The routes about money.
var (
	ReportPayment = route[ToOrder[PaymentReport], Order]("reportPayment", "POST /v1/admin/orders/{id}/payment", Admin,
		"Report a payment; one that cannot be applied is recorded, and gets 409 refund_due").forPaymentsToo()
	RefundOrder = route[ToOrder[Refund], Order]("refundOrder", "POST /v1/admin/orders/{id}/refund", Support,
		"Record the refund of all that is left of a paid order")
	ReportRefund = route[ToOrder[RefundReport], Order]("reportRefund", "POST /v1/admin/orders/{id}/refunds", Support,
		"Report a refund, once for each reference; one that comes before its payment gets 202").
		answering(http.StatusOK, http.StatusAccepted).forPaymentsToo()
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
	// A code that is not in ISO 4217 is let through: the money has moved, and must be recorded as due.
	Currency string `json:"currency,omitzero" pattern:"^[A-Za-z]{3}$" patternDescription:"three letters" doc:"If given, it must be the order's."`
}

// RefundReport is the body that reports a refund.
type RefundReport struct {
	Reference string `json:"reference" minLength:"1" maxLength:"128" doc:"The payment provider's id of the refund."`
	Amount    *int64 `json:"amount" minimum:"0" maximum:"9e15"`
	Quantity  int    `json:"quantity,omitzero" minimum:"0" maximum:"1e6" doc:"The units that the buyer gives back."`
	Restock   *bool  `json:"restock,omitzero" default:"true" doc:"Whether those units go back on sale."`
	Payment   string `json:"payment,omitzero" maxLength:"128" doc:"The refunded payment's reference. By default, that of the applied one."`
}

// Resolve checks what a schema cannot say.
func (r *RefundReport) Resolve(huma.Context) []error {
	if r.Amount != nil && *r.Amount == 0 && r.Quantity == 0 {
		return faults(problem.Field("amount", "must be above 0, unless units are given back"))
	}
	return nil
}

// Refund is the optional body of RefundOrder.
type Refund struct {
	Restock *bool `json:"restock,omitzero" default:"true" doc:"Whether the units go back on sale."`
}
