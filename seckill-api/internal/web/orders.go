package web

import (
	"context"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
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
	serve(a, shopapi.ExtendOrder, func(ctx context.Context, in shopapi.ToOrder[shopapi.Deadline]) (shopapi.Order, error) {
		return orderapi.Extend.Call(ctx, a.Orders, orderapi.Extension{ID: in.ID, PayBy: in.Body.PayBy, Cause: causeOf(ctx)})
	})
	serve(a, shopapi.ExtendSale, patiently(a.extendSale))
	serve(a, shopapi.ExportOrders, a.export)
}

// shown is an order as this caller may see it.
func (c caller) shown(order shopapi.Order) shopapi.Order {
	if c.buyer.ID != "" {
		order.GID, order.Payments, order.Refunds = "", nil, nil
	}
	return order
}

func (a *api) getOrder(ctx context.Context, in shopapi.OrderPath) (shopapi.Order, error) {
	c := callOf(ctx)
	order, err := orderapi.GetOrder.Call(ctx, a.Orders, orderapi.Ref{ID: in.ID, Buyer: c.buyer.ID})
	return c.shown(order), err
}

func (a *api) listOrders(ctx context.Context, in shopapi.OrdersQuery) (page.List[shopapi.Order], error) {
	list, err := orderapi.List(ctx, a.Orders, orderapi.Query{Buyer: in.Buyer, Sale: in.Sale, Status: in.Status, Page: in.Request})
	return page.Map(list, callOf(ctx).shown), err
}

func (a *api) cancel(ctx context.Context, in shopapi.OrderPath) (shopapi.Order, error) {
	defer a.Shop.OrderChanged()
	c := callOf(ctx)
	order, err := orderapi.Cancel.Call(ctx, a.Orders, orderapi.Cancelling{Ref: orderapi.Ref{ID: in.ID, Buyer: c.buyer.ID}, Cause: causeOf(ctx)})
	return c.shown(order), err
}

func (a *api) extendSale(ctx context.Context, in shopapi.ToSale[shopapi.Deadline]) (done shopapi.Extended, err error) {
	if _, err := stockapi.GetSale.Call(ctx, a.Stock, in.Sale); problem.Is(err, problem.NotFound) {
		return done, err // any other error is the stock database's outage, which must not cost orders their time
	}
	done.Extended, err = orderapi.ExtendSale(ctx, a.Orders, orderapi.SaleExtension{Sale: in.Sale, PayBy: in.Body.PayBy, Cause: causeOf(ctx)})
	return done, err
}
