package chaos

// checker compares the record with the books. It looks at each answer and each row a fixed number of times.
type checker struct {
	books
	wipes  wipes
	report *Report
	// admitted is the purchases whose id is known.
	admitted map[string]*purchase
	// unheard counts the purchases that may have been admitted without their client learning the id.
	unheard map[claim]int
	// reported is the references of the payments that were sent.
	reported map[string]bool
}

// holdStates says where an order's hold stands once work has drained.
var holdStates = map[string]string{"unpaid": "held", "paid": "sold", "cancelled": "released", "expired": "released", "refunded": "released"}

func check(told *record, wiped wipes, stored books, report *Report) {
	c := checker{
		books: stored, wipes: wiped, report: report,
		admitted: make(map[string]*purchase, len(told.purchases)), unheard: map[claim]int{}, reported: map[string]bool{},
	}
	for _, p := range told.purchases {
		c.checkPurchase(p)
		c.checkWrites(p)
	}
	c.checkHolds()
	c.checkOrders()
	c.checkPayments()
	c.checkTotals(told.restocks)
}

// blame reports a violation, with all that is known about the purchase.
func (c checker) blame(broken promise, kind, id string) {
	if p := c.admitted[id]; p != nil {
		c.accuse(broken, kind, p)
		return
	}
	c.report.violate(broken, kind, "purchase %s, which no client has heard of\n  %s\n  %s", id, c.holds[id], c.orders[id])
}

func (c checker) accuse(broken promise, kind string, p *purchase) {
	c.report.violate(broken, kind, "%s\n  %s\n  %s\n  in the queue at %d wipes", p, c.holds[p.id], c.orders[p.id], len(c.wipes[p.id]))
}

func (c checker) checkHolds() {
	for id, hold := range c.holds {
		if c.orders[id] == nil && hold.state != "failed" {
			c.blame(bothOrNeither, "a hold has no order", id)
		}
		if c.admitted[id] != nil {
			continue
		}
		if c.unheard[hold.claim]--; c.unheard[hold.claim] < 0 {
			c.blame(retriesAreSafe, "a purchase exists that nobody made, or exists twice", id)
		}
	}
}

func (c checker) checkOrders() {
	for id, order := range c.orders {
		c.report.Orders[order.status]++
		switch hold := c.holds[id]; {
		case hold == nil || hold.state == "failed":
			c.blame(bothOrNeither, "an order has no hold", id)
		case hold.claim != order.claim || order.price != price:
			c.blame(bothOrNeither, "an order differs from its hold or its sale", id)
		case hold.state != holdStates[order.status]:
			c.blame(bothOrNeither, "a hold has not followed its order", id)
		}
		if order.status == "expired" && order.endedEarly {
			c.blame(moneyIsKept, "an order expired before its deadline", id)
		}
		if action := endedBy(order); action != "" && !c.admitted[id].asked(action) {
			c.blame(retriesAreSafe, "an order was ended, and nobody asked for that", id)
		}
		wasPaid := order.status == "paid" || order.status == "refunded"
		if payment := c.payments[order.reference]; wasPaid && (payment == nil || payment.order != id || payment.reason != "") {
			c.blame(moneyIsKept, "a paid order has no payment", id)
		}
	}
}

// checkTotals makes sure that each restock and each write-off counted once.
func (c checker) checkTotals(restocks map[*sale][]*write) {
	writtenOff := map[string]int64{}
	for _, order := range c.orders {
		if order.writeOff {
			writtenOff[order.sale] += int64(order.quantity)
		}
	}
	for _, s := range allSales {
		total := firstStock - writtenOff[s.id]
		for _, w := range restocks[s] {
			c.report.Writes[string(w.verb)]++
			units, applied := c.restocks[w.key]
			if applied {
				total += w.amount
			}
			// A refusal does not use up the key, so a copy of a refused withdrawal may succeed later.
			mayBeRefused := w.amount < 0 && w.outcome() == notEnoughStock
			if !mayBeRefused && (units != w.amount || w.outcome() != done || !w.steady()) {
				c.report.violate(retriesAreSafe, "a restock was not applied as it was sent", "%s: %s; stored: %d", s.id, w, units)
			}
		}
		if stored := c.totals[s.id]; stored != total {
			c.report.violate(neverUndersold, "a sale's total is not what was put in", "%s has %d, and should have %d", s.id, stored, total)
		}
	}
}
