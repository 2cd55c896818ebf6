package console

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const maxSearchBytes = 512

// searchPage holds all that one text names. An operator seldom knows what kind of id a customer has sent.
type searchPage struct {
	Text, InSale string
	Transaction  dtmapi.Transaction
	Sale         shopapi.Sale
	// Named is the orders with the text as their id or as a payment's reference, and Bought those of that buyer.
	Named     []shopapi.Order
	Payments  []shopapi.Payment
	Bought    paged[shopapi.Order]
	Purchases []shopapi.Purchase
}

// Shop reports whether anything but a transaction was found.
func (p *searchPage) Shop() bool {
	return p.Sale.ID != "" || len(p.Named)+len(p.Payments)+len(p.Bought.Items)+len(p.Purchases) > 0
}

func (s *Service) search(w http.ResponseWriter, r *http.Request) (err error) {
	typed := r.FormValue("q")
	found := &searchPage{Text: typed, InSale: strings.TrimSpace(r.FormValue("sale"))}
	if len(typed) > maxSearchBytes {
		return problem.New(problem.Invalid, "no id is longer than %d bytes", maxSearchBytes)
	}
	// A space around an id is usually a slip in pasting, but it may be part of the id.
	if trimmed := strings.TrimSpace(typed); trimmed != "" {
		err = s.lookUp(r, found)
		if trimmed != typed && !found.Shop() && found.Transaction.GID == "" {
			found.Text = trimmed
			err = s.lookUp(r, found)
		}
	}
	if found.Transaction.GID != "" && !found.Shop() {
		return redirect(w, r, link("transactions", found.Transaction.GID))
	}
	return s.render(w, r, view{Template: "search", Title: "Search", Section: "search", Problem: err, Data: found})
}

// lookUp asks everyone at once, and keeps what it gets even if someone does not answer.
func (s *Service) lookUp(r *http.Request, found *searchPage) error {
	ctx := r.Context()
	var group errgroup.Group
	ask := func(question func() error) { group.Go(func() error { return ignoreMiss(question()) }) }
	ask(func() (err error) {
		found.Transaction, err = s.dtm.Find(ctx, found.Text)
		return err
	})
	ask(func() (err error) {
		found.Sale, err = s.shop.Sale(ctx, found.Text)
		return err
	})
	ask(func() error { return s.findNamed(ctx, found) })
	ask(func() error {
		orders, err := s.shop.FindOrders(ctx, orderapi.Query{Buyer: found.Text, Sale: found.InSale, Page: pageOf(r)})
		found.Bought = pagedOf(r, orders)
		return err
	})
	if found.InSale != "" {
		group.Go(func() error { // a sale that does not exist is worth saying
			purchases, err := s.shop.PurchasesOf(ctx, found.InSale, found.Text, page.Request{Limit: page.MaxLimit})
			found.Purchases = purchases.Items
			return err
		})
	}
	return group.Wait()
}

func (s *Service) findNamed(ctx context.Context, found *searchPage) error {
	payments, err := s.shop.Payments(ctx, orderapi.PaymentQuery{Reference: found.Text})
	found.Payments, err = payments.Items, ignoreMiss(err)
	ids := []string{found.Text}
	for _, payment := range found.Payments {
		if payment.OrderID != found.Text {
			ids = append(ids, payment.OrderID)
		}
	}
	for _, id := range ids {
		order, orderErr := s.shop.FindOrder(ctx, id)
		if orderErr == nil {
			found.Named = append(found.Named, order)
		}
		err = cmp.Or(err, ignoreMiss(orderErr))
	}
	return err
}

// ignoreMiss passes over the API's word that a text is not an id of the kind asked for.
func ignoreMiss(err error) error {
	if problem.Is(err, problem.NotFound) || problem.Is(err, problem.Invalid) {
		return nil
	}
	return err
}
