package web

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const (
	defaultCurrency         = "USD"
	defaultPayWithinSeconds = 600
)

var (
	modes        = []batch.Mode{batch.Saga, batch.TCC}
	currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)
)

func (a *api) getSale(c call) (shopapi.Sale, error) { return a.Shop.Sale(c.ctx(), c.sale) }

func (a *api) stats(c call) (shopapi.Stats, error) { return a.Shop.Stats(c.ctx(), c.sale) }

func (a *api) listSales(c call) (none page.List[shopapi.Sale], err error) {
	request, err := c.page()
	if err != nil {
		return none, err
	}
	return a.Shop.Sales(c.ctx(), request)
}

func (a *api) createSale(c call, body shopapi.NewSale) (shopapi.Sale, error) {
	body.Currency, body.Mode = cmp.Or(body.Currency, defaultCurrency), cmp.Or(body.Mode, batch.Saga)
	if err := checkNewSale(body); err != nil {
		return shopapi.Sale{}, err
	}
	sale, isNew, err := a.Shop.CreateSale(c.ctx(), stockapi.Sale{
		ID: c.sale, Name: body.Name, SKU: body.SKU, Total: *body.Stock, Price: *body.Price,
		Currency: strings.ToUpper(body.Currency), PerBuyerLimit: valueOr(body.PerBuyerLimit, 1),
		StartsAt: valueOr(body.StartsAt, time.Time{}), EndsAt: body.EndsAt,
		PayWithin: valueOr(body.PayWithinSeconds, defaultPayWithinSeconds), Mode: body.Mode,
	})
	if !isNew {
		c.Response().Status = http.StatusOK
	}
	return sale, err
}

func checkNewSale(body shopapi.NewSale) error {
	switch {
	case !currencyCode.MatchString(body.Currency):
		return invalid("currency", "must be a code of three letters, like USD")
	case !slices.Contains(modes, body.Mode):
		return invalid("mode", "must be one of %v", modes)
	}
	return cmp.Or(
		checkPresent("name", body.Name != ""), checkName(&body.Name),
		checkPresent("stock", body.Stock != nil), checkNumber("stock", body.Stock, 0, maxStock),
		checkPresent("price", body.Price != nil), checkNumber("price", body.Price, 0, maxPrice),
		checkText("sku", body.SKU, 0, maxIDBytes),
		checkNumber("per_buyer_limit", body.PerBuyerLimit, 1, maxQuantity),
		checkNumber("pay_within_seconds", body.PayWithinSeconds, 1, maxPayWithinSeconds),
		checkTime("starts_at", body.StartsAt), checkTime("ends_at", body.EndsAt),
	)
}

func (a *api) editSale(c call, body shopapi.SaleEdit) (shopapi.Sale, error) {
	err := cmp.Or(
		checkName(body.Name), checkNumber("price", body.Price, 0, maxPrice),
		checkTime("starts_at", body.StartsAt), checkTime("ends_at", body.EndsAt.At),
	)
	if err != nil {
		return shopapi.Sale{}, err
	}
	return a.Shop.EditSale(c.ctx(), stockapi.Edit{
		Sale: c.sale, Name: body.Name, Price: body.Price, StartsAt: body.StartsAt,
		EndsAt: body.EndsAt.At, NoEnd: body.EndsAt.Set && body.EndsAt.At == nil,
	})
}

func (a *api) switchSale(change stockapi.Edit) action {
	return answers(func(c call) (shopapi.Sale, error) {
		edit := change
		edit.Sale = c.sale
		return a.Shop.EditSale(c.ctx(), edit)
	})
}

func (a *api) restock(c call, body shopapi.Restock) (shopapi.Sale, error) {
	key, err := c.key()
	if err := cmp.Or(err, checkPresent(keyHeader, key != ""), checkNumber("units", &body.Units, -maxStock, maxStock)); err != nil {
		return shopapi.Sale{}, err
	}
	if body.Units == 0 {
		return shopapi.Sale{}, invalid("units", "is required, and must not be 0")
	}
	return a.Shop.Restock(c.ctx(), c.sale, key, body.Units)
}
