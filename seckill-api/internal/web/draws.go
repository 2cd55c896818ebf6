package web

import (
	"context"

	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

func (a *api) serveDraws() {
	own := func(ctx context.Context, sale string) stockapi.EntryKey {
		return stockapi.EntryKey{Sale: sale, Buyer: callOf(ctx).buyer.ID}
	}
	// As with a purchase, huma documents this route and does not run it.
	enter := serve(a, shopapi.Enter, nil)
	enter.run = func(c call) error {
		body, err := a.readPurchase(c.body, enter.documented.RequestBody.Content["application/json"].Schema)
		if err != nil {
			return err
		}
		entry, err := a.Entries.Enter(c.Request().Context(), stockapi.Application{
			EntryKey: stockapi.EntryKey{Sale: c.Param("sale"), Buyer: c.buyer.ID}, Price: body.Price, Claims: c.buyer.Claims,
			Wish: stockapi.Wish{Variant: body.Variant, Quantity: valueOr(body.Quantity, 1), AddressID: body.AddressID, Metadata: body.Metadata},
		})
		if err != nil {
			return err
		}
		return c.send(entry)
	}
	serve(a, shopapi.GetOwnEntry, func(ctx context.Context, in shopapi.SalePath) (shopapi.Entry, error) {
		return a.Entries.Read(ctx, own(ctx, in.Sale))
	})
	serve(a, shopapi.WithdrawEntry, func(ctx context.Context, in shopapi.SalePath) (shopapi.Entry, error) {
		return a.Entries.Withdraw(ctx, own(ctx, in.Sale))
	})
	serve(a, shopapi.GetEntry, func(ctx context.Context, in shopapi.EntryPath) (shopapi.Entry, error) {
		return a.Entries.Read(ctx, stockapi.EntryKey(in))
	})
}

func (a *api) serveBlocks() {
	set := func(blocked bool) func(context.Context, shopapi.BuyerPath) (shopapi.Block, error) {
		return func(ctx context.Context, in shopapi.BuyerPath) (shopapi.Block, error) {
			return a.Shop.SetBlock(ctx, stockapi.Block{Buyer: in.Buyer, Blocked: blocked, Author: authorOf(ctx)})
		}
	}
	serve(a, shopapi.BlockBuyer, set(true))
	serve(a, shopapi.UnblockBuyer, set(false))
	serve(a, shopapi.ListBlocks, a.Shop.Blocks)
}
