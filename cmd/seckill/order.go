package main

import (
	"context"
	"errors"
	"time"

	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type orderCommand struct {
	List   orderListCommand   `cmd:"" help:"List orders, newest first."`
	Show   orderShowCommand   `cmd:"" help:"Show an order, with its payments, its refunds and its transaction's gid."`
	Cancel orderCancelCommand `cmd:"" help:"Cancel an unpaid order. Its units go back on sale."`
	Extend orderExtendCommand `cmd:"" help:"Give an unpaid order a new deadline."`
	Refund orderRefundCommand `cmd:"" help:"Record the refund of a paid order, or with --amount of a part of it. This moves no money."`
	Failed orderFailedCommand `cmd:"" help:"List purchases that failed and so have no order, in any sale."`
}

type oneOrder struct {
	Order string `arg:"" help:"The order's id."`
}

type orderListCommand struct {
	Buyer  string          `help:"Only this buyer's."`
	Sale   string          `help:"Only this sale's."`
	Status orderapi.Status `help:"Only those that are unpaid, paid, cancelled, expired or refunded."`
	paging
	operator
}

func (c orderListCommand) Run(ctx context.Context) error {
	filter := shopapi.OwnOrdersQuery{Sale: c.Sale, Status: c.Status, Request: c.page()}
	return operate(ctx, c.operator, shopapi.ListOrders, shopapi.OrdersQuery{OwnOrdersQuery: filter, Buyer: c.Buyer}, shopcli.Printer.Orders)
}

type orderShowCommand struct {
	oneOrder
	operator
}

func (c orderShowCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.GetOrder, shopapi.OrderPath{ID: c.Order}, shopcli.Printer.Order)
}

type orderCancelCommand struct {
	oneOrder
	change
}

func (c orderCancelCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.CancelOrder, shopapi.OrderPath{ID: c.Order}, shopcli.Printer.Order)
}

// deadline is embedded by a command that gives orders more time.
type deadline struct {
	PayBy *moment       `placeholder:"TIME" xor:"deadline" required:"" help:"The new deadline, like 2030-11-11T20:00:00+08:00."`
	In    time.Duration `placeholder:"30m" xor:"deadline" required:"" help:"The new deadline as a time from now."`
}

func (d deadline) body() shopapi.Deadline {
	if d.PayBy != nil {
		return shopapi.Deadline{PayBy: time.Time(*d.PayBy)}
	}
	return shopapi.Deadline{PayBy: time.Now().Add(d.In)}
}

type orderExtendCommand struct {
	oneOrder
	deadline
	change
}

func (c orderExtendCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.ExtendOrder, shopapi.ToOrder[shopapi.Deadline]{ID: c.Order, Body: c.body()}, shopcli.Printer.Order)
}

type orderRefundCommand struct {
	oneOrder
	Reference string `and:"part" help:"The payment provider's id of the refund. Commands with the same one count once."`
	Amount    *whole `and:"part" placeholder:"AMOUNT" help:"What was sent back, in minor units: 1999 for 19.99. By default, all that is left."`
	Quantity  whole  `placeholder:"0" help:"With --amount: the units that the buyer gives back."`
	Payment   string `placeholder:"REFERENCE" help:"With --amount: the refunded payment. By default, the applied one."`
	NoRestock bool   `help:"Write the units off instead of putting them back on sale."`
	change
}

func (c orderRefundCommand) Run(ctx context.Context) error {
	restock := new(!c.NoRestock)
	if c.Amount != nil {
		part := shopapi.RefundReport{Reference: c.Reference, Amount: (*int64)(c.Amount), Quantity: int(c.Quantity), Restock: restock, Payment: c.Payment}
		return operate(ctx, c.because(), shopapi.ReportRefund, shopapi.ToOrder[shopapi.RefundReport]{ID: c.Order, Body: part}, shopcli.Printer.Order)
	}
	if c.Quantity != 0 || c.Payment != "" {
		return errors.New("--quantity and --payment need --amount and --reference; without them, the whole order would be refunded")
	}
	return operate(ctx, c.because(), shopapi.RefundOrder, shopapi.ToOrder[shopapi.Refund]{ID: c.Order, Body: shopapi.Refund{Restock: restock}}, shopcli.Printer.Order)
}
