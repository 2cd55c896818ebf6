package web

import (
	"context"
	"slices"

	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

func (a *api) serveStuck() {
	serve(a, shopapi.ListStuck, a.listStuck)
	serve(a, shopapi.FailPurchase, func(ctx context.Context, in shopapi.PurchasePath) (shopapi.Purchase, error) {
		return a.Settler.Fail(ctx, in.Sale, in.ID, authorOf(ctx))
	})
}

func (a *api) listStuck(ctx context.Context, in shopapi.SalePage) (none page.List[shopapi.StuckPurchase], _ error) {
	var after shopapi.StuckPurchase
	if err := in.Position(&after); err != nil {
		return none, err
	}
	if _, err := a.Shop.Sale(ctx, in.Sale); err != nil {
		return none, err
	}
	stuck, err := a.Settler.Stuck(ctx, in.Sale)
	stuck = slices.DeleteFunc(stuck, func(purchase shopapi.StuckPurchase) bool { return purchase.Compare(after) <= 0 })
	return page.Of(in.Request, stuck, func(last shopapi.StuckPurchase) any {
		return map[string]any{"id": last.ID, "admitted_at": last.AdmittedAt}
	}), err
}
