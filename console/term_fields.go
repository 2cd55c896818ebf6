package console

import (
	"errors"
	"strconv"
	"strings"

	"github.com/bojanz/currency"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/jsonx"
	"seckill/seckill-api/shopapi"
)

// defaultTerms is what the form for a new sale begins with.
var defaultTerms = shopapi.Sale{Currency: "USD", PerBuyerLimit: 1, PayWithinSeconds: 600, Mode: batch.Saga, Listed: true}

// termFields are the terms that can be both set and changed.
func (v *visit) termFields(sale shopapi.Sale) []field {
	exists := sale.ID != ""
	var price, startsAt, stock, earlyStart, earlyClaims string
	if exists {
		price, startsAt = typedMoney(sale.Price, sale.Currency), picked(&sale.StartsAt, v.zone)
	}
	if exists && len(sale.Variants) == 0 {
		stock = strconv.FormatInt(sale.Stock, 10)
	}
	if early := sale.EarlyAccess; early != nil {
		earlyStart, earlyClaims = picked(&early.StartsAt, v.zone), typedClaims(early.Requires)
	}
	const someClaims = `{"tier": "member"}`
	return []field{
		{Name: "name", Label: "Name", Initial: sale.Name, Required: true, Wide: !exists, Hint: "What buyers see."},
		{Name: "stock", Label: "Stock", Kind: "number", Initial: stock, Hint: "Units for sale. Empty if the sale has variants."},
		{Name: "price", Label: "Price", Kind: "money", Initial: price, Required: true, Hint: "For one unit, like 19.99."},
		{Name: "currency", Label: "Currency", Initial: sale.Currency, Required: true, Hint: "A code like USD, EUR or JPY."},
		{Name: "starts_at", Label: "Starts", Kind: "time", Initial: startsAt, Required: exists, Hint: "A new sale without a start opens at once."},
		{Name: "ends_at", Label: "Ends", Kind: "time", Initial: picked(sale.EndsAt, v.zone), Hint: "Empty for no end."},
		{Name: "per_buyer_limit", Label: "Limit per buyer", Kind: "number", Initial: strconv.Itoa(sale.PerBuyerLimit), Required: true, Hint: "Units in a buyer's live orders."},
		{Name: "pay_within_seconds", Label: "Seconds to pay", Kind: "number", Initial: strconv.Itoa(sale.PayWithinSeconds), Required: true, Hint: "Then an unpaid order expires."},
		{Name: "mode", Label: "Mode", Kind: "select", Initial: string(sale.Mode), Options: []string{"saga", "tcc"}, Hint: "A saga is faster; TCC reserves, then confirms."},
		{Name: "sku", Label: "SKU", Initial: sale.SKU, Hint: "The shop's own id of the product."},
		{Name: "variants", Label: "Variants", Kind: "lines", Initial: typedVariants(sale), Wide: true, Placeholder: "42 | 100\n43 | 80 | 139.00 | EU 43", Hint: "One to a line: " + variantColumns + ". The last three are optional."},
		{Name: "draw_at", Label: "Draw at", Kind: "time", Initial: picked(sale.DrawAt, v.zone), Hint: "Makes the sale a draw, which takes entries until then."},
		{Name: "branches", Label: "Required branches", Initial: strings.Join(sale.Branches, ", "), Hint: "Keys of added branches that each purchase must pass."},
		{Name: "requires", Label: "Only for buyers with the claims", Initial: typedClaims(sale.Requires), Placeholder: someClaims, Wide: true, Hint: "Of the buyer's token, as JSON. Empty for everyone."},
		{Name: "early_start", Label: "Early access starts", Kind: "time", Initial: earlyStart},
		{Name: "early_access", Label: "Early access for the claims", Initial: earlyClaims, Placeholder: someClaims},
		{Name: "unlisted", Label: "Keep it out of the public list of sales", Kind: "checkbox", Initial: checkbox(!sale.Listed), Wide: true},
	}
}

// terms reads termFields.
func (f *form) terms() shopapi.NewSale {
	terms := shopapi.NewSale{
		Name: f.text("name"), Stock: f.number("stock", 0), Currency: strings.ToUpper(f.text("currency")),
		StartsAt: f.time("starts_at"), EndsAt: f.time("ends_at"), DrawAt: f.time("draw_at"),
		PerBuyerLimit: f.count("per_buyer_limit", 1), PayWithinSeconds: f.count("pay_within_seconds", 1),
		Mode: batch.Mode(f.text("mode")), SKU: f.text("sku"), Branches: f.list("branches"),
		Requires: f.claims("requires"), EarlyAccess: f.earlyAccess(), Listed: new(!f.ticked("unlisted")),
	}
	if f.changed("currency") && !currency.IsValid(terms.Currency) {
		f.check("currency", errors.New("must be an ISO 4217 code, like USD or EUR"))
	} else {
		var err error
		terms.Price = f.money("price", terms.Currency)
		terms.Variants, err = parseVariants(f.text("variants"), terms.Currency)
		f.check("variants", err)
	}
	if (f.text("stock") == "") == (f.text("variants") == "") {
		f.check("stock", errors.New("give either a stock or variants"))
	}
	if terms.StartsAt != nil && terms.EndsAt != nil && !terms.EndsAt.After(*terms.StartsAt) {
		f.check("ends_at", errors.New("must be after the start"))
	}
	return terms
}

func (f *form) earlyAccess() *claims.EarlyAccess {
	startsAt, requires := f.time("early_start"), f.claims("early_access")
	if startsAt == nil {
		if len(requires) > 0 {
			f.check("early_start", errors.New("is required with the claims"))
		}
		return nil
	}
	return &claims.EarlyAccess{StartsAt: *startsAt, Requires: requires}
}

func (f *form) claims(name string) claims.Set {
	set := claims.Set{}
	if text := f.text(name); text != "" && jsonx.Unmarshal([]byte(text), &set) != nil {
		f.check(name, errors.New(`must be a JSON object, like {"tier": "member"}`))
	}
	return set
}

func typedClaims(set claims.Set) string {
	if len(set) == 0 {
		return ""
	}
	return string(jsonx.Marshal(set))
}
