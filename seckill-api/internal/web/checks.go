package web

import (
	"context"
	"net/http"
	"sync"
	"time"

	"seckill/internal/salebranch"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const wholeSaleTimeout = 10 * time.Minute

var healthy = shopapi.Health{Status: "ok"}

func (a *api) serveChecks() {
	serveDirectly(a, shopapi.CheckHealth, func(c call) error { return c.send(&healthy) })
	serve(a, shopapi.CheckReadiness, func(ctx context.Context, _ shopapi.None) (shopapi.Health, error) {
		return healthy, a.Shop.Ready(ctx)
	})
	serve(a, shopapi.AuditSale, patiently(func(ctx context.Context, in shopapi.SalePath) (shopapi.Audit, error) {
		return a.Auditor.Audit(ctx, in.Sale)
	}))
	serve(a, shopapi.RepairSale, patiently(a.repair))
	serve(a, shopapi.GetBarriers, a.barriers)

	// More generators read OpenAPI 3.0 than 3.1, which is huma's own.
	document := sync.OnceValues(func() ([]byte, error) { return a.huma.OpenAPI().Downgrade() })
	serve(a, shopapi.GetOpenAPI, func(ctx context.Context, _ shopapi.None) (map[string]any, error) {
		encoded, err := document()
		if err != nil {
			return nil, err
		}
		return nil, callOf(ctx).JSONBlob(http.StatusOK, encoded)
	})
}

// repair writes its event first, because a repair that fails halfway has still changed something.
func (a *api) repair(ctx context.Context, in shopapi.RepairRequest) (none shopapi.Audit, _ error) {
	if _, err := stockapi.GetSale.Call(ctx, a.Stock, in.Sale); err != nil {
		return none, err
	}
	action := orderapi.Action{Type: orderapi.EventRepairRequested, Sale: in.Sale, Cause: causeOf(ctx), Data: map[string]string{"sale_id": in.Sale}}
	if in.Body.Branch != "" {
		action.Data["branch"] = string(in.Body.Branch)
	}
	if _, err := orderapi.RecordAction.Call(ctx, a.Orders, action); err != nil {
		return none, err
	}
	return a.Auditor.Repair(ctx, in.Sale, in.Body.Branch, authorOf(ctx))
}

// patiently gives a handler that goes through every row of a sale longer than the server gives other requests.
func patiently[In, Out any](handle func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (none Out, _ error) {
		ctx, cancel := context.WithTimeout(ctx, wholeSaleTimeout)
		defer cancel()
		if err := http.NewResponseController(callOf(ctx).Response()).SetWriteDeadline(time.Now().Add(wholeSaleTimeout + time.Minute)); err != nil {
			return none, err
		}
		return handle(ctx, in)
	}
}

func (a *api) barriers(ctx context.Context, in shopapi.TransactionPath) (rows shopapi.Barriers, err error) {
	if rows.Stock, err = salebranch.Rows.Call(ctx, a.Stock, in.GID); err == nil {
		rows.Order, err = salebranch.Rows.Call(ctx, a.Orders, in.GID)
	}
	return rows, err
}
