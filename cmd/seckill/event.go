package main

import (
	"context"
	"fmt"

	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

// followWait is shorter than operatorTimeout, so that a quiet log is not taken for an API that hangs.
const followWait shopapi.Wait = 20

type eventCommand struct {
	List eventListCommand `cmd:"" help:"List events, oldest first."`
}

type eventListCommand struct {
	Sale   string               `help:"Only this sale's, and those of its orders."`
	Order  string               `help:"Only this order's, and those of its payments."`
	Type   []orderapi.EventType `help:"Only these types, like order.paid,order.refunded."`
	Follow bool                 `short:"f" help:"Print each event on a line of its own, and wait for more until interrupted."`
	paging
	operator
}

func (c eventListCommand) Run(ctx context.Context) error {
	query := shopapi.EventsQuery{Sale: c.Sale, Order: c.Order, Types: c.Type, Request: c.page()}
	if !c.Follow {
		return operate(ctx, c.operator, shopapi.ListEvents, query, shopcli.Printer.Events)
	}
	for query.Wait = followWait; ; {
		list, err := ask(ctx, c.operator, shopapi.ListEvents, query)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && query.Cursor != "":
			return fmt.Errorf("%w; to go on from here, add --cursor %s", err, query.Cursor)
		case err != nil:
			return err
		}
		for _, event := range list.Items {
			if err := c.printer().Event(event); err != nil {
				return err
			}
		}
		query.Cursor = *list.Next
	}
}
