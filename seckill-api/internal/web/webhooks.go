package web

import (
	"context"
	"net/http"
	"slices"

	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (a *api) serveWebhooks() {
	serve(a, shopapi.PutWebhook, a.putWebhook)
	serve(a, shopapi.ListWebhooks, a.listWebhooks)
	serve(a, shopapi.GetWebhook, func(ctx context.Context, in shopapi.NamePath) (shopapi.Webhook, error) {
		hook, err := orderapi.GetWebhook.Call(ctx, a.Orders, in.Name)
		return shownToCaller(ctx, hook), err
	})
	serve(a, shopapi.DeleteWebhook, func(ctx context.Context, in shopapi.NamePath) (shopapi.Webhook, error) {
		return orderapi.DeleteWebhook.Call(ctx, a.Orders, orderapi.WebhookChange{Name: in.Name, Cause: causeOf(ctx)})
	})
	serve(a, shopapi.RotateWebhook, func(ctx context.Context, in shopapi.NamePath) (shopapi.Webhook, error) {
		return orderapi.RotateWebhook.Call(ctx, a.Orders, orderapi.WebhookChange{Name: in.Name, Cause: causeOf(ctx)})
	})
	serve(a, shopapi.ReplayWebhook, func(ctx context.Context, in shopapi.ReplayRequest) (shopapi.Webhook, error) {
		return orderapi.ReplayWebhook.Call(ctx, a.Orders, orderapi.Replay{Name: in.Name, From: in.Body.From, Cause: causeOf(ctx)})
	})
}

func (a *api) putWebhook(ctx context.Context, in shopapi.WebhookRequest) (shopapi.Webhook, error) {
	saved, err := orderapi.PutWebhook.Call(ctx, a.Orders, orderapi.WebhookTerms{Name: in.Name, URL: in.Body.URL, Types: in.Body.Types, Cause: causeOf(ctx)})
	if !saved.New {
		answerWith(ctx, http.StatusOK)
	}
	return saved.Webhook, err
}

// listWebhooks pages here, since there are few webhooks and the order service gives them all.
func (a *api) listWebhooks(ctx context.Context, in page.Request) (none page.List[shopapi.Webhook], _ error) {
	var after string
	if err := in.Position(&after); err != nil {
		return none, err
	}
	all, err := orderapi.ListWebhooks.Call(ctx, a.Orders, rpc.None{})
	rest := slices.DeleteFunc(all, func(w shopapi.Webhook) bool { return w.Name <= after })
	for i, hook := range rest {
		rest[i] = shownToCaller(ctx, hook)
	}
	return page.Of(in, rest, func(w shopapi.Webhook) any { return w.Name }), err
}

func shownToCaller(ctx context.Context, hook shopapi.Webhook) shopapi.Webhook {
	if callOf(ctx).role.Covers(shopapi.Admin) {
		return hook
	}
	return hook.WithoutPath()
}
