package main

import (
	"context"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type orderCommand struct {
	List   orderListCommand   `cmd:"" help:"List orders, newest first."`
	Show   orderShowCommand   `cmd:"" help:"Show an order, with its payments and its transaction's gid."`
	Cancel orderCancelCommand `cmd:"" help:"Cancel an unpaid order. Its units go back on sale."`
	Refund orderRefundCommand `cmd:"" help:"Record the refund of a paid order. This moves no money."`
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
	return operate(ctx, c.operator, shopcli.Printer.Orders, func(ctx context.Context, shop shopapi.Client) (page.List[shopapi.Order], error) {
		return shop.FindOrders(ctx, orderapi.Query{Buyer: c.Buyer, Sale: c.Sale, Status: c.Status, Page: c.page()})
	})
}

type orderShowCommand struct {
	oneOrder
	operator
}

func (c orderShowCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopcli.Printer.Order, func(ctx context.Context, shop shopapi.Client) (shopapi.Order, error) {
		return shop.FindOrder(ctx, c.Order)
	})
}

type orderCancelCommand struct {
	oneOrder
	operator
}

func (c orderCancelCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopcli.Printer.Order, func(ctx context.Context, shop shopapi.Client) (shopapi.Order, error) {
		return shop.CancelAny(ctx, c.Order)
	})
}

type orderRefundCommand struct {
	oneOrder
	NoRestock bool `help:"Write the units off instead of putting them back on sale."`
	operator
}

func (c orderRefundCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopcli.Printer.Order, func(ctx context.Context, shop shopapi.Client) (shopapi.Order, error) {
		return shop.Refund(ctx, c.Order, !c.NoRestock)
	})
}
