package web

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/claims"
	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

func (a *api) serveSales() {
	serve(a, shopapi.ListAllSales, a.Shop.AllSales)
	serve(a, shopapi.CreateSale, a.createSale).maxBody = maxTermsBytes
	serve(a, shopapi.EditSale, a.editSale).maxBody = maxTermsBytes
	serve(a, shopapi.RestockSale, func(ctx context.Context, in shopapi.RestockRequest) (shopapi.Sale, error) {
		return a.Shop.Restock(ctx, stockapi.Restocking{Sale: in.Sale, Variant: in.Body.Variant, Key: string(in.Key), Units: in.Body.Units, By: authorOf(ctx)})
	})
	serve(a, shopapi.DeleteSale, func(ctx context.Context, in shopapi.SalePath) (shopapi.Sale, error) {
		return a.Shop.DeleteSale(ctx, stockapi.Deletion{Sale: in.Sale, By: authorOf(ctx)})
	})
	serve(a, shopapi.PauseSale, a.switchSale(stockapi.Edit{Paused: new(true)}))
	serve(a, shopapi.ResumeSale, a.switchSale(stockapi.Edit{Paused: new(false)}))
	serve(a, shopapi.CloseSale, a.switchSale(stockapi.Edit{Close: true}))
	serve(a, shopapi.GetStats, a.stats)
}

func (a *api) createSale(ctx context.Context, in shopapi.ToSale[shopapi.NewSale]) (shopapi.Sale, error) {
	terms := in.Body
	sale, isNew, err := a.Shop.CreateSale(ctx, stockapi.Creation{By: authorOf(ctx), Sale: stockapi.Sale{
		ID: in.Sale, Name: terms.Name, SKU: terms.SKU, Total: valueOr(terms.Stock, 0), Price: *terms.Price,
		Currency: terms.Currency, PerBuyerLimit: *terms.PerBuyerLimit,
		StartsAt: valueOr(terms.StartsAt, time.Time{}), EndsAt: terms.EndsAt,
		PayWithin: *terms.PayWithinSeconds, Mode: terms.Mode, Branches: terms.Branches, Variants: variantsOf(terms.Variants),
		Rules: claims.Rules{Requires: terms.Requires, EarlyAccess: terms.EarlyAccess}, Unlisted: !valueOr(terms.Listed, true),
		Draw: stockapi.Draw{DrawAt: terms.DrawAt},
	}})
	if !isNew {
		answerWith(ctx, http.StatusOK)
	}
	return sale, err
}

func (a *api) editSale(ctx context.Context, in shopapi.ToSale[shopapi.SaleEdit]) (shopapi.Sale, error) {
	edit := in.Body
	change := stockapi.Edit{
		Sale: in.Sale, Name: edit.Name, Price: edit.Price, StartsAt: edit.StartsAt,
		EndsAt: edit.EndsAt.At, NoEnd: edit.NoEnd || edit.EndsAt.Set && edit.EndsAt.At == nil,
		PerBuyerLimit: edit.PerBuyerLimit, PayWithin: edit.PayWithinSeconds, SKU: edit.SKU, Stock: edit.Stock,
		Currency: edit.Currency, Mode: edit.Mode, Branches: edit.Branches, By: authorOf(ctx),
		Requires: edit.Requires, EarlyAccess: edit.EarlyAccess, NoEarlyAccess: edit.NoEarlyAccess, DrawAt: edit.DrawAt, NoDraw: edit.NoDraw,
	}
	if edit.Variants != nil {
		change.Variants = new(variantsOf(*edit.Variants))
	}
	if edit.Listed != nil {
		change.Unlisted = new(!*edit.Listed)
	}
	removeNullTerms(callOf(ctx).body, &change)
	return a.Shop.EditSale(ctx, change)
}

// removeNullTerms makes null take an optional term away, as it does for ends_at. A decoded edit cannot tell null from a missing term.
func removeNullTerms(body []byte, change *stockapi.Edit) {
	var terms map[string]jsontext.Value
	_ = jsonx.Unmarshal(body, &terms) // The body has been decoded before, unless it is empty.
	isNull := func(term string) bool { return terms[term].Kind() == 'n' }
	change.NoEarlyAccess, change.NoDraw = change.NoEarlyAccess || isNull("early_access"), change.NoDraw || isNull("draw_at")
	if isNull("requires") {
		change.Requires = &claims.Set{}
	}
}

func variantsOf(terms []shopapi.NewVariant) (variants []stockapi.Variant) {
	for _, variant := range terms {
		variants = append(variants, stockapi.Variant{ID: variant.ID, Name: variant.Name, SKU: variant.SKU, Price: variant.Price, Total: *variant.Stock})
	}
	return variants
}

func (a *api) switchSale(change stockapi.Edit) func(context.Context, shopapi.SalePath) (shopapi.Sale, error) {
	return func(ctx context.Context, in shopapi.SalePath) (shopapi.Sale, error) {
		edit := change
		edit.Sale, edit.By = in.Sale, authorOf(ctx)
		return a.Shop.EditSale(ctx, edit)
	}
}

// takingsTimeout is short, so that an order database that hangs does not freeze the other figures.
const takingsTimeout = time.Second

func (a *api) stats(ctx context.Context, in shopapi.SalePath) (shopapi.Stats, error) {
	asking, cancel := context.WithTimeout(ctx, takingsTimeout)
	defer cancel()
	takings, takingsErr := orderapi.SaleTakings.Call(asking, a.Orders, in.Sale)
	stats, err := a.Shop.Stats(ctx, in.Sale)
	if takingsErr == nil {
		stats.PaidAmount, stats.RefundedAmount = &takings.PaidAmount, &takings.RefundedAmount
	}
	return stats, err
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
