package web

import (
	"context"
	"net/http"
	"strings"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (a *api) servePayments() {
	serve(a, shopapi.ReportPayment, func(ctx context.Context, in shopapi.ToOrder[shopapi.PaymentReport]) (shopapi.Order, error) {
		defer a.Shop.OrderChanged()
		return a.Judge.Pay(ctx, orderapi.Report{
			OrderID: in.ID, Reference: in.Body.Reference, Amount: *in.Body.Amount, Currency: strings.ToUpper(in.Body.Currency), Cause: causeOf(ctx),
		})
	})
	serve(a, shopapi.RefundOrder, a.refundOrder)
	serve(a, shopapi.ReportRefund, a.reportRefund)
	serve(a, shopapi.ListPayments, func(ctx context.Context, in shopapi.PaymentsQuery) (page.List[shopapi.Payment], error) {
		return orderapi.ListPayments.Call(ctx, a.Orders, orderapi.PaymentQuery{Status: in.Status, Reference: in.Reference, Page: in.Request})
	})
	serve(a, shopapi.SettleRefund, func(ctx context.Context, in shopapi.PaymentPath) (shopapi.Payment, error) {
		return orderapi.SettleRefund.Call(ctx, a.Orders, orderapi.Settling{Reference: in.Reference, Cause: causeOf(ctx)})
	})
}

func (a *api) refundOrder(ctx context.Context, in shopapi.ToOrder[shopapi.Refund]) (shopapi.Order, error) {
	defer a.Shop.OrderChanged()
	return orderapi.Refund.Call(ctx, a.Orders, orderapi.Refunding{ID: in.ID, Restock: *in.Body.Restock, Cause: causeOf(ctx)})
}

func (a *api) reportRefund(ctx context.Context, in shopapi.ToOrder[shopapi.RefundReport]) (shopapi.Order, error) {
	defer a.Shop.OrderChanged()
	refund := in.Body
	receipt, err := orderapi.ReportRefund.Call(ctx, a.Orders, orderapi.RefundReport{
		OrderID: in.ID, Reference: refund.Reference, Amount: *refund.Amount,
		Quantity: refund.Quantity, Restock: *refund.Restock, Payment: refund.Payment, Cause: causeOf(ctx),
	})
	if receipt.Waiting {
		answerWith(ctx, http.StatusAccepted)
	}
	return receipt.Order, err
}
