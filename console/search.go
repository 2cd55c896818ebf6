package console

import (
	"cmp"
	"slices"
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
	// Payments have the text as their reference. Named and NamedFailures have it as their id, or are what those payments are for.
	Payments      []shopapi.Payment
	Named         []shopapi.Order
	NamedFailures []shopapi.Purchase
	// Bought and Unordered belong to the buyer whose id is the text.
	Bought    paged[shopapi.Order]
	Unordered []shopapi.Purchase
	Entry     shopapi.Entry
}

// FoundInShop reports whether anything but a transaction was found.
func (p *searchPage) FoundInShop() bool {
	return p.IsBuyer() || p.Sale.ID != "" || len(p.Payments)+len(p.Named)+len(p.NamedFailures) > 0
}

// IsBuyer reports whether the text is the id of someone who has bought, tried to, or entered a draw.
func (p *searchPage) IsBuyer() bool {
	return len(p.Bought.Items)+len(p.Unordered) > 0 || p.Entry.Ticket != ""
}

func (v *visit) search() (err error) {
	typed := v.FormValue("q")
	found := &searchPage{Text: typed, InSale: strings.TrimSpace(v.FormValue("sale"))}
	if len(typed) > maxSearchBytes {
		return problem.New(problem.Invalid, "no id is longer than %d bytes", maxSearchBytes)
	}
	// A space around an id is usually a slip in pasting, but it may be part of the id.
	if trimmed := strings.TrimSpace(typed); trimmed != "" {
		err = v.lookUp(found)
		if trimmed != typed && !found.FoundInShop() && found.Transaction.GID == "" {
			found.Text = trimmed
			err = v.lookUp(found)
		}
	}
	if found.Transaction.GID != "" && !found.FoundInShop() {
		return v.redirect(link("transactions", found.Transaction.GID), "")
	}
	return renderList(v, found.Bought, view{Template: "search", Title: "Search", Section: "search", Problem: err, Data: found})
}

// lookUp asks everyone at once, and keeps what it gets even if someone does not answer.
func (v *visit) lookUp(found *searchPage) error {
	var group errgroup.Group
	ask := func(question func() error) { group.Go(func() error { return ignoreMiss(question()) }) }
	ask(func() (err error) {
		found.Transaction, err = v.dtm.Find(v.ctx, found.Text)
		return err
	})
	ask(func() (err error) {
		found.Sale, err = v.shop.Sale(v.ctx, found.Text)
		return err
	})
	ask(func() error { return v.findNamed(found) })
	ask(func() error {
		orders, err := v.shop.FindOrders(v.ctx, orderapi.Query{Buyer: found.Text, Sale: found.InSale, Page: v.page()})
		found.Bought = pagedOf(v, orders)
		return err
	})
	if found.InSale != "" {
		group.Go(func() error {
			found.Entry, _ = shopapi.GetEntry.Call(v.ctx, v.shop, shopapi.EntryPath{Sale: found.InSale, Buyer: found.Text}) // most sales are no draw
			return nil
		})
	}
	group.Go(func() error { return v.findUnordered(found) })
	return group.Wait()
}

// findUnordered needs a sale to find queued purchases too, since only that sale's gate knows them.
func (v *visit) findUnordered(found *searchPage) error {
	if found.InSale == "" {
		failed, err := shopapi.ListFailedPurchases.Call(v.ctx, v.shop, shopapi.FailedQuery{Buyer: found.Text})
		found.Unordered = failed.Items
		return ignoreMiss(err)
	}
	purchases, err := v.shop.PurchasesOf(v.ctx, found.InSale, found.Text, page.Request{Limit: page.MaxLimit})
	found.Unordered = slices.DeleteFunc(purchases.Items, func(p shopapi.Purchase) bool { return p.Status == shopapi.Ordered })
	return err // a sale that does not exist is worth saying
}

func (v *visit) findNamed(found *searchPage) error {
	payments, err := v.payments(orderapi.PaymentQuery{Reference: found.Text})
	found.Payments, err = payments.Items, ignoreMiss(err)
	ids := []string{found.Text}
	for _, payment := range found.Payments {
		ids = append(ids, payment.OrderID)
	}
	for _, id := range slices.Compact(ids) {
		order, missErr := v.shop.FindOrder(v.ctx, id)
		if missErr == nil {
			found.Named = append(found.Named, order)
		} else if problem.Is(missErr, problem.NotFound) {
			var failed page.List[shopapi.Purchase]
			failed, missErr = shopapi.ListFailedPurchases.Call(v.ctx, v.shop, shopapi.FailedQuery{ID: id})
			found.NamedFailures = append(found.NamedFailures, failed.Items...)
		}
		err = cmp.Or(err, ignoreMiss(missErr))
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
