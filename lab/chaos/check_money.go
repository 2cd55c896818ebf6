package chaos

import "slices"

// endedBy returns the call that it takes to bring an order to its status, if that is an end that needs one.
func endedBy(order *orderRow) verb {
	switch {
	case order.status == "cancelled":
		return cancel
	case order.status == "refunded" && order.writeOff:
		return writeOff
	case order.status == "refunded":
		return refund
	}
	return ""
}

func (p *purchase) asked(action verb) bool {
	return p != nil && slices.ContainsFunc(p.writes, func(w *write) bool { return w.verb == action })
}

// steady tells whether each repeat got the first answer.
func (w *write) steady() bool {
	return !slices.ContainsFunc(w.answers, func(o outcome) bool { return o != w.outcome() })
}

// checkWrites makes sure that each payment, cancel and refund did what its answer said.
func (c checker) checkWrites(p *purchase) {
	order := c.orders[p.id]
	for _, w := range p.writes {
		c.report.Writes[string(w.verb)]++
		if w.verb == pay {
			c.reported[w.key] = true
		}
		switch {
		case order == nil: // checkEnd has reported it
		case w.outcome() == silence:
			c.accuse(recovery, "a write never got an answer", p)
		case !w.steady():
			c.accuse(retriesAreSafe, "a repeated write got another answer", p)
		case w.verb == pay:
			c.checkPayment(p, w, order)
		case w.outcome() != endAnswer(w.verb, order):
			c.accuse(retriesAreSafe, "an order did not end as its client was told", p)
		}
	}
}

// endAnswer is what a cancel or refund must have been told, given how the order ended.
func endAnswer(action verb, order *orderRow) outcome {
	switch {
	case endedBy(order) == action:
		return done
	case action == cancel && order.status == "unpaid", action != cancel && order.status == "paid":
		return "" // nothing stood in its way
	}
	return conflict
}

func (c checker) checkPayment(p *purchase, w *write, order *orderRow) {
	payment, applied := c.payments[w.key], order.reference == w.key
	exact := w.amount == int64(p.quantity)*price
	answer, status := refundDue, "refund_due"
	if applied {
		answer, status = done, map[string]string{"paid": "applied", "refunded": "refunded"}[order.status]
	}
	var kind string
	switch {
	case payment == nil || payment.order != p.id || payment.amount != w.amount:
		kind = "a payment is not on record"
	case w.outcome() != answer || payment.status != status:
		kind = "a payment is neither applied nor due back as its sender was told"
	case applied && !exact:
		kind = "a payment of the wrong amount was applied"
	case !applied && exact && order.status == "unpaid":
		kind = "a good payment was turned down"
	default:
		return
	}
	c.report.violate(moneyIsKept, kind, "%s\n  %s\n  %s is %s", p, order, w.key, payment)
}

func (c checker) checkPayments() {
	for reference, payment := range c.payments {
		c.report.Payments[payment.status]++
		if !c.reported[reference] {
			c.report.violate(moneyIsKept, "a payment exists that nobody made", "%s is %s", reference, payment)
		}
	}
}
