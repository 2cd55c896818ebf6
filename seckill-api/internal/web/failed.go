package web

import (
	"context"

	"seckill/internal/page"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

func (a *api) serveFailedPurchases() {
	serve(a, shopapi.ListFailedPurchases, func(ctx context.Context, in shopapi.FailedQuery) (page.List[shopapi.Purchase], error) {
		holds, err := stockapi.ListFailed.Call(ctx, a.Stock, stockapi.FailedQuery{Buyer: in.Buyer, ID: in.ID, Page: in.Request})
		if err != nil {
			return page.List[shopapi.Purchase]{}, err
		}
		purchases, err := outcomes.Finder{Stock: a.Stock, Orders: a.Orders}.Purchases(ctx, holds.Items)
		return page.List[shopapi.Purchase]{Items: purchases, Next: holds.Next}, err
	})
}
