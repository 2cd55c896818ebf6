package main

import (
	"context"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type paymentCommand struct {
	List     paymentListCommand     `cmd:"" help:"List payments, newest first. --status refund_due shows the money to send back."`
	Report   paymentReportCommand   `cmd:"" help:"Report a payment for an order. Safe to repeat."`
	Refunded paymentRefundedCommand `cmd:"" help:"Record that a refund which was due has been made."`
}

type paymentListCommand struct {
	Status    orderapi.PaymentStatus `help:"Only those that are applied, refund_due or refunded."`
	Reference string                 `help:"Only the one with this reference."`
	paging
	operator
}

func (c paymentListCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopcli.Printer.Payments, func(ctx context.Context, shop shopapi.Client) (page.List[shopapi.Payment], error) {
		return shop.Payments(ctx, orderapi.PaymentQuery{Status: c.Status, Reference: c.Reference, Page: c.page()})
	})
}

type paymentReportCommand struct {
	oneOrder
	Reference string `required:"" help:"The payment provider's id of the payment."`
	Amount    whole  `required:"" help:"What was paid, in minor units: 1999 for 19.99."`
	operator
}

func (c paymentReportCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopcli.Printer.Order, func(ctx context.Context, shop shopapi.Client) (shopapi.Order, error) {
		return shop.Pay(ctx, c.Order, c.Reference, int64(c.Amount))
	})
}

type paymentRefundedCommand struct {
	Reference string `arg:"" help:"The payment's reference."`
	operator
}

func (c paymentRefundedCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopcli.Printer.Payment, func(ctx context.Context, shop shopapi.Client) (shopapi.Payment, error) {
		return shop.SettleRefund(ctx, c.Reference)
	})
}
