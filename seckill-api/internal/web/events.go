package web

import (
	"context"
	"maps"
	"net/http"

	"seckill/internal/page"
	"seckill/internal/redact"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (a *api) serveEvents() {
	serve(a, shopapi.ListEvents, func(ctx context.Context, in shopapi.EventsQuery) (written page.List[shopapi.Event], _ error) {
		query := orderapi.EventQuery{Sale: in.Sale, Order: in.Order, Types: in.Types, Page: in.Request}
		text, err := orderapi.ReadEvents(ctx, a.Orders, query, in.Wait.Duration())
		if err != nil {
			return written, err
		}
		return written, callOf(ctx).JSONBlob(http.StatusOK, text)
	})
	serve(a, shopapi.RecordDTMAction, func(ctx context.Context, in shopapi.WithBody[shopapi.DTMAction]) (shopapi.None, error) {
		data := map[string]string{"gid": in.Body.GID, "sale_id": in.Body.Sale, "topic": in.Body.Topic, "subscriber": redact.URL(in.Body.Subscriber)}
		maps.DeleteFunc(data, func(_, value string) bool { return value == "" })
		_, err := orderapi.RecordAction.Call(ctx, a.Orders, orderapi.Action{Type: in.Body.Type, Sale: in.Body.Sale, Cause: causeOf(ctx), Data: data})
		return shopapi.None{}, err
	})
}
