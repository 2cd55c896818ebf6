package web

import (
	"context"
	"net/http"

	"seckill/seckill-api/shopapi"
)

func (a *api) serveErasure() {
	serve(a, shopapi.EraseBuyer, func(ctx context.Context, in shopapi.BuyerPath) (shopapi.Erasure, error) {
		erasure, err := a.Eraser.Erase(ctx, in.Buyer, causeOf(ctx))
		if !erasure.Done {
			answerWith(ctx, http.StatusAccepted)
		}
		return erasure, err
	})
}
