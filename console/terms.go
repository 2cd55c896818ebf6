package console

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

// startNotice warns of a start that was typed and is past, which is often a slip in the day or the zone.
func startNotice(startsAt *time.Time, otherwise string) string {
	if startsAt != nil && time.Since(*startsAt) > time.Minute {
		return "started"
	}
	return otherwise
}

func (v *visit) createSale() error {
	f := &form{Title: "New sale", Button: "Create sale", Back: "/sales", Section: "sales", Fields: slices.Insert(append(v.termFields(defaultTerms), reasonField), 1,
		field{Name: "id", Label: "Id", Required: true, Hint: "For URLs: letters, digits and _ . -"},
	)}
	return v.ask(f, func() error {
		id, terms := f.text("id"), f.terms()
		if f.hasMistakes() {
			return errMistakes
		}
		// The API takes a repeat of a sale's first request for a success, however long ago that was.
		existing, err := v.shop.Sale(v.ctx, id)
		if isOutage(err) {
			return err
		}
		_, err = v.shop.CreateSale(v.ctx, id, terms)
		switch {
		case existing.ID != "" && problem.Is(err, problem.Conflict):
			return problem.Field("id", "is taken by the sale %q", existing.Name)
		case err != nil:
			return err
		case existing.ID != "":
			return v.redirect(link("sales", id), "already-made")
		}
		return v.redirect(link("sales", id), startNotice(terms.StartsAt, "create"))
	})
}

// editSale sends only the fields that were changed, so that it undoes no one else's edit.
func (v *visit) editSale() error {
	sale, err := v.findSale()
	if err != nil {
		return err
	}
	f := v.saleForm(form{
		Title: "Edit " + sale.ID, Intro: []string{"Some terms, such as the stock, currency and mode, can change only until the first purchase. After that, restock to add units."},
		Fields: append(v.termFields(sale), reasonField), Button: "Save",
	})
	return v.ask(f, func() error {
		terms := f.terms()
		if f.hasMistakes() {
			return errMistakes
		}
		edit := f.changes(terms)
		if reflect.ValueOf(edit).IsZero() {
			return v.redirect(f.Back, "unchanged")
		}
		if _, err := v.shop.EditSale(v.ctx, sale.ID, edit); err != nil {
			return err
		}
		return v.redirect(f.Back, startNotice(edit.StartsAt, "edit"))
	})
}

func (f *form) changes(terms shopapi.NewSale) shopapi.SaleEdit {
	edit := shopapi.SaleEdit{
		Name: ifChanged(f, "name", &terms.Name), Stock: ifChanged(f, "stock", terms.Stock), SKU: ifChanged(f, "sku", &terms.SKU),
		Currency: ifChanged(f, "currency", &terms.Currency), Mode: ifChanged(f, "mode", &terms.Mode), Branches: ifChanged(f, "branches", &terms.Branches),
		PerBuyerLimit: ifChanged(f, "per_buyer_limit", terms.PerBuyerLimit), PayWithinSeconds: ifChanged(f, "pay_within_seconds", terms.PayWithinSeconds),
		StartsAt: ifChanged(f, "starts_at", terms.StartsAt), EndsAt: shopapi.End{Set: f.changed("ends_at"), At: ifChanged(f, "ends_at", terms.EndsAt)},
		DrawAt: ifChanged(f, "draw_at", terms.DrawAt), NoDraw: f.changed("draw_at") && terms.DrawAt == nil,
		Requires: ifChanged(f, "requires", &terms.Requires), Listed: ifChanged(f, "unlisted", terms.Listed),
		// The same figure is another number of minor units in another currency.
		Price: cmp.Or(ifChanged(f, "price", terms.Price), ifChanged(f, "currency", terms.Price)),
	}
	if f.changed("variants") || f.changed("currency") && len(terms.Variants) > 0 {
		edit.Variants = &terms.Variants
	}
	if f.changed("early_start") || f.changed("early_access") {
		edit.EarlyAccess, edit.NoEarlyAccess = terms.EarlyAccess, terms.EarlyAccess == nil
	}
	return edit
}

func ifChanged[T any](f *form, name string, value *T) *T {
	if f.changed(name) {
		return value
	}
	return nil
}
