package shopcli

import (
	"fmt"
	"strings"
	"time"

	"github.com/bojanz/currency"

	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// Sale prints a sale's terms and how it stands.
func (p Printer) Sale(s shopapi.Sale) error {
	return p.print(s, Table(
		[]any{"Sale", s.ID},
		[]any{"Name", s.Name},
		[]any{"SKU", s.SKU},
		[]any{"Status", s.Status},
		[]any{"Remaining", fmt.Sprint(s.Remaining, " of ", s.Stock)},
		[]any{"Price", money(s.Price, s.Currency)},
		[]any{"Limit per buyer", s.PerBuyerLimit},
		[]any{"Starts", s.StartsAt},
		[]any{"Ends", s.EndsAt},
		[]any{"Pay within", time.Duration(s.PayWithinSeconds) * time.Second},
		[]any{"Mode", s.Mode},
		[]any{"Branches", strings.Join(s.Branches, ", ")},
	)+dropTerms(s))
}

// money shows an amount as people read it and as commands take it, so that a price of 20 is seen to be 0.20.
func money(minorUnits int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minorUnits, code)
	if err != nil { // an earlier version took any three letters
		return fmt.Sprintf("%d (minor units of %s)", minorUnits, code)
	}
	return fmt.Sprintf("%s (%d in minor units)", amount, minorUnits)
}

// Sales prints a page of sales.
func (p Printer) Sales(list page.List[shopapi.Sale]) error {
	return printList(p, list, "sales", func(sales []shopapi.Sale) string {
		header := []any{"SALE", "STATUS", "REMAINING", "STOCK", "PRICE", "CURRENCY", "STARTS", "NAME"}
		return tableOf(sales, header, func(s shopapi.Sale) []any {
			return []any{s.ID, s.Status, s.Remaining, s.Stock, s.Price, s.Currency, s.StartsAt, s.Name}
		})
	})
}

// Stats prints a sale's live figures.
func (p Printer) Stats(s shopapi.Stats) error {
	var remaining any = "no gate"
	if s.GateBuilt {
		remaining = s.GateRemaining
	}
	return p.print(s, Table(
		[]any{"Units in all", s.Total},
		[]any{"Available in the stock database", s.Available},
		[]any{"Remaining at the gate", remaining},
		[]any{"Purchases queued", s.Queued},
		[]any{"Purchases ordered", s.Ordered},
		[]any{"Paid, in minor units", s.PaidAmount},
		[]any{"Refunded, in minor units", s.RefundedAmount},
	)+dropStats(s))
}
