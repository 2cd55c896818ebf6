package console

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
)

// termsPage is the form that creates a sale or, given its ID, edits it.
type termsPage struct {
	ID     string
	Values url.Values
}

func (s *Service) showTerms(w http.ResponseWriter, r *http.Request, values url.Values, met error) error {
	data, title := termsPage{ID: r.PathValue("sale"), Values: values}, "New sale"
	if data.ID != "" {
		title = "Edit " + data.ID
	}
	return s.render(w, r, view{Template: "terms", Title: title, Section: "sales", Problem: met, Data: data})
}

func (s *Service) newSaleForm(w http.ResponseWriter, r *http.Request) error {
	return s.showTerms(w, r, url.Values{}, nil)
}

func (s *Service) createSale(w http.ResponseWriter, r *http.Request) error {
	form := form{values: r.PostForm}
	id := form.text("id")
	if id == "" {
		form.fail("id", "is required")
	}
	terms := shopapi.NewSale{
		Name: form.text("name"), Stock: form.number("stock"), Price: form.number("price"), SKU: form.text("sku"),
		Currency: form.text("currency"), PerBuyerLimit: form.count("per_buyer_limit"),
		StartsAt: form.time("starts_at"), EndsAt: form.time("ends_at"),
		PayWithinSeconds: form.count("pay_within_seconds"), Mode: batch.Mode(form.text("mode")),
	}
	if form.err == nil {
		_, form.err = s.shop.CreateSale(r.Context(), id, terms)
	}
	if form.err != nil {
		return s.showTerms(w, r, r.PostForm, form.err)
	}
	return redirect(w, r, link("sales", id)+"?done=create")
}

func (s *Service) editSaleForm(w http.ResponseWriter, r *http.Request) error {
	sale, err := s.shop.Sale(r.Context(), r.PathValue("sale"))
	if err != nil {
		return err
	}
	current := map[string]string{"name": sale.Name, "price": strconv.FormatInt(sale.Price, 10), "starts_at": sale.StartsAt.UTC().Format(time.RFC3339)}
	if sale.EndsAt != nil {
		current["ends_at"] = sale.EndsAt.UTC().Format(time.RFC3339)
	}
	values := url.Values{}
	for name, value := range current {
		values.Set(name, value)
		values.Set("old_"+name, value)
	}
	return s.showTerms(w, r, values, nil)
}

// editSale sends only the fields that were changed, so that it undoes no one else's edit.
func (s *Service) editSale(w http.ResponseWriter, r *http.Request) error {
	form := form{values: r.PostForm}
	for _, name := range []string{"name", "price", "starts_at"} {
		if form.text(name) == "" {
			form.fail(name, "is required")
		}
	}
	var edit shopapi.SaleEdit
	if form.changed("name") {
		edit.Name = new(form.text("name"))
	}
	if form.changed("price") {
		edit.Price = form.number("price")
	}
	if form.changed("starts_at") {
		edit.StartsAt = form.time("starts_at")
	}
	if form.changed("ends_at") {
		edit.EndsAt = shopapi.End{Set: true, At: form.time("ends_at")}
	}
	if form.err == nil {
		_, form.err = s.shop.EditSale(r.Context(), r.PathValue("sale"), edit)
	}
	if form.err != nil {
		return s.showTerms(w, r, r.PostForm, form.err)
	}
	return s.backToSale(w, r, "edit", nil)
}
