package main

import (
	"context"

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
	Status    orderapi.PaymentStatus `help:"Only those that are applied, refund_due, refunded or waiting."`
	Reference string                 `help:"Only the one with this reference."`
	paging
	operator
}

func (c paymentListCommand) Run(ctx context.Context) error {
	query := shopapi.PaymentsQuery{Status: c.Status, Reference: c.Reference, Request: c.page()}
	return operate(ctx, c.operator, shopapi.ListPayments, query, shopcli.Printer.Payments)
}

type paymentReportCommand struct {
	oneOrder
	Reference string `required:"" help:"The payment provider's id of the payment."`
	Amount    whole  `required:"" help:"What was paid, in minor units: 1999 for 19.99."`
	Currency  string `help:"What it was paid in. If that is not the order's currency, a refund is due."`
	change
}

func (c paymentReportCommand) Run(ctx context.Context) error {
	report := shopapi.PaymentReport{Reference: c.Reference, Amount: new(int64(c.Amount)), Currency: c.Currency}
	return operate(ctx, c.because(), shopapi.ReportPayment, shopapi.ToOrder[shopapi.PaymentReport]{ID: c.Order, Body: report}, shopcli.Printer.Order)
}

type paymentRefundedCommand struct {
	Reference string `arg:"" help:"The payment's reference."`
	change
}

func (c paymentRefundedCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.SettleRefund, shopapi.PaymentPath{Reference: c.Reference}, shopcli.Printer.Payment)
}
