package web

import (
	"context"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (a *api) serveEvents() {
	serve(a, shopapi.ListEvents, func(ctx context.Context, in shopapi.EventsQuery) (page.List[shopapi.Event], error) {
		query := orderapi.EventQuery{Sale: in.Sale, Order: in.Order, Types: in.Types, Page: in.Request}
		return orderapi.ReadEvents(ctx, a.Orders, query, in.Wait.Duration())
	})
}
