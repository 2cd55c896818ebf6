package chaos

import (
	"fmt"

	"seckill/lab/checker"
	"seckill/lab/fixture"
)

// comparison compares the record with the books. It looks at each answer and each row a fixed number of times.
type comparison struct {
	checker.Books
	// restocks is the units of each restock that the stock database has applied, by key.
	restocks map[string]int64
	// refunds is Refunds by reference.
	refunds    map[string]checker.Refund
	wipes      wipes
	failedOver bool
	report     *Report
	// admitted is the purchases whose id is known.
	admitted map[string]*purchase
	// unheard counts the purchases that may have been admitted without their client learning the id.
	unheard map[checker.Claim]int
	// reported is the references of the payments that were sent.
	reported map[string]bool
}

func check(told *record, wiped wipes, stored checker.Books, restocks map[string]int64, report *Report) comparison {
	c := comparison{
		Books: stored, restocks: restocks, wipes: wiped, failedOver: told.failedOver, report: report,
		admitted: make(map[string]*purchase, len(told.purchases)), unheard: map[checker.Claim]int{}, reported: map[string]bool{},
		refunds: map[string]checker.Refund{},
	}
	for _, refund := range stored.Refunds {
		c.refunds[refund.Reference] = refund
	}
	for _, p := range told.purchases {
		c.checkPurchase(p)
		c.checkWrites(p)
	}
	c.blameFor(append(stored.Pairs(), stored.Money()...))
	c.checkHolds()
	c.checkOrders()
	c.checkPayments()
	c.checkTotals(told)
	return c
}

func (c comparison) blameFor(breaches []checker.Breach) {
	for _, breach := range breaches {
		if p := c.admitted[breach.Purchase]; p != nil {
			c.report.violate(breach.Promise, breach.Kind, "%s\n  %s", c.describe(p), breach.Detail)
		} else {
			c.report.violate(breach.Promise, breach.Kind, "%s %s", breach.Purchase, breach.Detail)
		}
	}
}

// blame reports a violation, with all that is known about the purchase.
func (c comparison) blame(broken checker.Promise, kind, id string) {
	if p := c.admitted[id]; p != nil {
		c.accuse(broken, kind, p)
		return
	}
	c.report.violate(broken, kind, "purchase %s, which no client has heard of\n  %s\n  %s", id, c.Holds[id], c.Orders[id])
}

func (c comparison) accuse(broken checker.Promise, kind string, p *purchase) {
	c.report.violate(broken, kind, "%s", c.describe(p))
}

func (c comparison) describe(p *purchase) string {
	return fmt.Sprintf("%s\n  %s\n  %s\n  in the queue at %d wipes", p, c.Holds[p.id], c.Orders[p.id], len(c.wipes[p.id]))
}

func (c comparison) checkHolds() {
	for id, hold := range c.Holds {
		if c.admitted[id] != nil {
			continue
		}
		if c.unheard[hold.Claim]--; c.unheard[hold.Claim] < 0 {
			c.blame(checker.RetriesAreSafe, "a purchase exists that nobody made, or exists twice", id)
		}
	}
}

func (c comparison) checkOrders() {
	for id, order := range c.Orders {
		c.report.Orders[order.Status]++
		if order.UnitPrice != fixture.Price {
			c.blame(checker.BothOrNeither, "an order has another price than its sale", id)
		}
		if action := endedBy(order); action != "" && !c.admitted[id].asked(action) {
			c.blame(checker.RetriesAreSafe, "an order was ended, and nobody asked for that", id)
		}
	}
}

// checkTotals makes sure that each restock and each write-off counted once.
func (c comparison) checkTotals(told *record) {
	writtenOff := c.WrittenOff()
	for _, s := range told.sales {
		total := firstStock - writtenOff[s.id]
		for _, w := range told.restocks[s] {
			c.report.Writes[string(w.verb)]++
			units, applied := c.restocks[w.key]
			if applied {
				total += w.amount
			}
			// A refusal does not use up the key, so a copy of a refused withdrawal may succeed later.
			mayBeRefused := w.amount < 0 && w.outcome() == notEnoughStock
			if !mayBeRefused && (units != w.amount || w.outcome() != done || !w.steady()) {
				c.report.violate(checker.RetriesAreSafe, "a restock was not applied as it was sent", "%s: %s; stored: %d", s.id, w, units)
			}
		}
		if stored := c.Sales[s.id].Total; stored != total {
			c.report.violate(checker.NeverUndersold, "a sale's total is not what was put in", "%s has %d, and should have %d", s.id, stored, total)
		}
	}
}
