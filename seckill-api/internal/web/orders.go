package web

import (
	"context"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (a *api) serveOrders() {
	serve(a, shopapi.GetOwnOrder, a.getOrder)
	serve(a, shopapi.GetOrder, a.getOrder)
	serve(a, shopapi.CancelOwnOrder, a.cancel)
	serve(a, shopapi.CancelOrder, a.cancel)
	serve(a, shopapi.ListOwnOrders, func(ctx context.Context, in shopapi.OwnOrdersQuery) (page.List[shopapi.Order], error) {
		return a.listOrders(ctx, shopapi.OrdersQuery{OwnOrdersQuery: in, Buyer: callOf(ctx).buyer.ID})
	})
	serve(a, shopapi.ListOrders, a.listOrders)
	serve(a, shopapi.ExportOrders, a.export)
}

// shown is an order as this caller may see it.
func (c caller) shown(order shopapi.Order) shopapi.Order {
	if c.buyer.ID != "" {
		order.GID, order.Payments = "", nil
	}
	return order
}

func (a *api) getOrder(ctx context.Context, in shopapi.OrderPath) (shopapi.Order, error) {
	c := callOf(ctx)
	order, err := orderapi.GetOrder.Call(ctx, a.Orders, orderapi.Ref{ID: in.ID, Buyer: c.buyer.ID})
	return c.shown(order), err
}

func (a *api) listOrders(ctx context.Context, in shopapi.OrdersQuery) (page.List[shopapi.Order], error) {
	list, err := orderapi.ListOrders.Call(ctx, a.Orders, orderapi.Query{Buyer: in.Buyer, Sale: in.Sale, Status: in.Status, Page: in.Request})
	return page.Map(list, callOf(ctx).shown), err
}

func (a *api) cancel(ctx context.Context, in shopapi.OrderPath) (shopapi.Order, error) {
	defer a.Shop.OrderChanged()
	c := callOf(ctx)
	order, err := orderapi.Cancel.Call(ctx, a.Orders, orderapi.Cancelling{Ref: orderapi.Ref{ID: in.ID, Buyer: c.buyer.ID}})
	return c.shown(order), err
}
