package web

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/maypok86/otter/v2"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/seckill-api/internal/shop"
	"seckill/seckill-api/shopapi"
)

// Most bodies name only a variant, a quantity or a price, and so are the same for thousands of buyers. They are checked once.
const maxShortBodies, maxShortBodyBytes = 4096, 200

func (a *api) servePurchases() {
	a.shortBodies = otter.Must(&otter.Options[string, shopapi.NewPurchase]{MaximumSize: maxShortBodies})
	var rules *huma.Schema
	buy := serveDirectly(a, shopapi.Buy, func(c call) error { return a.buy(c, rules) })
	rules = buy.RequestBody.Content["application/json"].Schema
	buy.Responses["202"].Headers = header(echo.HeaderLocation, "Where to read the purchase.")

	serve(a, shopapi.GetOwnPurchase, func(ctx context.Context, in shopapi.PurchaseQuery) (shopapi.Purchase, error) {
		purchase, err := a.Shop.Purchase(ctx, in.Sale, callOf(ctx).buyer.ID, in.ID, in.Wait.Duration())
		return purchaseForBuyer(purchase), err
	})
	serve(a, shopapi.ListOwnPurchases, func(ctx context.Context, in shopapi.SalePage) (page.List[shopapi.Purchase], error) {
		list, err := a.Shop.Purchases(ctx, in.Sale, callOf(ctx).buyer.ID, in.Request)
		return page.Map(list, purchaseForBuyer), err
	})
	serve(a, shopapi.ListPurchases, func(ctx context.Context, in shopapi.PurchasesQuery) (page.List[shopapi.Purchase], error) {
		return a.Shop.Purchases(ctx, in.Sale, in.Buyer, in.Request)
	})
}

func (a *api) buy(c call, rules *huma.Schema) error {
	wait, err := shopapi.ParseWait(c.query.Get("wait"))
	if err != nil {
		return err
	}
	body, err := a.readPurchase(c.body, rules)
	if err != nil {
		return err
	}
	sale := c.Param("sale")
	purchase, err := a.Shop.Buy(c.Request().Context(), shop.Request{
		Sale: sale, Variant: body.Variant, Buyer: c.buyer.ID, Claims: c.buyer.Claims, Key: string(c.key),
		Quantity: valueOr(body.Quantity, 1), AddressID: body.AddressID, Metadata: body.Metadata, Price: body.Price,
	}, wait.Duration())
	if err != nil {
		return err
	}
	c.Response().Header()[echo.HeaderLocation] = []string{"/v1/sales/" + sale + "/purchases/" + purchase.ID}
	return c.send(purchaseForBuyer(purchase))
}

// readPurchase decodes a purchase's body, and applies the rules that are declared for it.
func (a *api) readPurchase(text []byte, rules *huma.Schema) (none shopapi.NewPurchase, _ error) {
	if text == nil {
		return none, nil
	}
	if known, found := a.shortBodies.GetIfPresent(string(text)); found {
		return known, nil
	}
	var (
		body   shopapi.NewPurchase
		fields any
		result huma.ValidateResult
	)
	if err := shopapi.Decode(text, &body); err != nil {
		return none, err
	}
	if err := jsonx.Unmarshal(text, &fields); err != nil {
		return none, err
	}
	huma.Validate(a.schemas(), rules, huma.NewPathBuffer([]byte("body"), len("body")), huma.ModeWriteToServer, fields, &result)
	if faults := append(result.Errors, body.Resolve(nil)...); len(faults) > 0 { //nolint:gocritic // result is not used again
		return none, invalid(faults)
	}
	if err := checkBytes(reflect.ValueOf(&body)); err != nil {
		return none, err
	}
	if len(text) <= maxShortBodyBytes && body.AddressID == "" && len(body.Metadata) == 0 {
		a.shortBodies.Set(string(text), body)
	}
	return body, nil
}

func purchaseForBuyer(purchase shopapi.Purchase) shopapi.Purchase {
	purchase.Buyer, purchase.GID = "", ""
	return purchase
}
