package web

import (
	"context"
	"net/http"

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
	servePolled(a, shopapi.ListOwnOrders, a.listOwnOrders)
	serve(a, shopapi.ListOrders, func(ctx context.Context, in shopapi.OrdersQuery) (page.List[shopapi.Order], error) {
		return orderapi.ListOrders.Call(ctx, a.Orders, orderapi.Query{Buyer: in.Buyer, Sale: in.Sale, Status: in.Status, Page: in.Request})
	})
	serve(a, shopapi.ExtendOrder, func(ctx context.Context, in shopapi.ToOrder[shopapi.Deadline]) (shopapi.Order, error) {
		return orderapi.Extend.Call(ctx, a.Orders, orderapi.Extension{ID: in.ID, PayBy: in.Body.PayBy, Cause: causeOf(ctx)})
	})
	serve(a, shopapi.ExtendSale, patiently(a.extendSale))
	serve(a, shopapi.ExportOrders, a.export)
}

// shown is an order as this caller may see it.
func (c caller) shown(order shopapi.Order) shopapi.Order {
	if c.buyer.ID != "" {
		return order.ForBuyer()
	}
	return order
}

func (a *api) getOrder(ctx context.Context, in shopapi.OrderPath) (shopapi.Order, error) {
	c := callOf(ctx)
	order, err := orderapi.GetOrder.Call(ctx, a.Orders, orderapi.Ref{ID: in.ID, Buyer: c.buyer.ID})
	return c.shown(order), err
}

func (a *api) listOwnOrders(ctx context.Context, in shopapi.OwnOrdersQuery) (written page.List[shopapi.Order], _ error) {
	c := callOf(ctx)
	text, err := orderapi.ListOwn(ctx, a.Orders, orderapi.Query{Buyer: c.buyer.ID, Sale: in.Sale, Status: in.Status, Page: in.Request})
	if err != nil {
		return written, err
	}
	return written, c.JSONBlob(http.StatusOK, text)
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
