package chaos

import (
	"slices"

	"seckill/lab/checker"
	"seckill/lab/fixture"
)

// endedBy returns the call that it takes to bring an order to its status, if that is an end that needs one.
func endedBy(order *checker.Order) verb {
	switch {
	case order.Status == "cancelled":
		return cancel
	case order.Status == "refunded" && order.WriteOff:
		return writeOff
	case order.Status == "refunded":
		return refund
	}
	return ""
}

func (p *purchase) asked(action verb) bool {
	return p != nil && slices.ContainsFunc(p.writes, func(w *write) bool { return w.verb == action || w.verb == reportRefund && action != cancel })
}

// steady tells whether each repeat got the first answer.
func (w *write) steady() bool {
	return !slices.ContainsFunc(w.answers, func(o outcome) bool { return o != w.outcome() })
}

// checkWrites makes sure that each payment, cancel and refund did what its answer said.
func (c comparison) checkWrites(p *purchase) {
	order := c.Orders[p.id]
	for _, w := range p.writes {
		c.report.Writes[string(w.verb)]++
		if w.verb == pay {
			c.reported[w.key] = true
			c.report.Paid += w.amount
		}
		switch {
		case order == nil: // checkEnd has reported it
		case w.outcome() == silence:
			c.accuse(recovery, "a write never got an answer", p)
		case !w.steady():
			c.accuse(checker.RetriesAreSafe, "a repeated write got another answer", p)
		case w.verb == pay:
			c.checkPayment(p, w, order)
		case w.verb == reportRefund:
			c.checkRefund(p, w, order)
		case w.outcome() != endAnswer(w.verb, order):
			c.accuse(checker.RetriesAreSafe, "an order did not end as its client was told", p)
		}
	}
}

// endAnswer is what a cancel or refund must have been told, given how the order ended.
func endAnswer(action verb, order *checker.Order) outcome {
	switch {
	case endedBy(order) == action:
		return done
	case action == cancel && order.Status == "unpaid", action != cancel && order.Status == "paid":
		return "" // nothing stood in its way
	}
	return conflict
}

func (c comparison) checkPayment(p *purchase, w *write, order *checker.Order) {
	payment, applied := c.Payments[w.key], order.PaymentReference == w.key
	exact := w.amount == int64(p.quantity)*fixture.Price
	answer := refundDue
	if applied {
		answer = done
	}
	var kind string
	switch {
	case payment == nil || payment.OrderID != p.id || payment.Amount != w.amount:
		kind = "a payment is not on record"
	case w.outcome() != answer || (payment.Reason == "") != applied || payment.Status == "waiting":
		kind = "a payment is neither applied nor due back as its sender was told"
	case applied && !exact:
		kind = "a payment of the wrong amount was applied"
	case !applied && exact && order.Status == "unpaid":
		kind = "a good payment was turned down"
	default:
		return
	}
	c.report.violate(checker.MoneyIsKept, kind, "%s\n  %s\n  %s is %s", p, order, w.key, payment)
}

func (c comparison) checkPayments() {
	c.report.Takings = c.Takings()
	if sum := c.report.Takings; c.report.Paid != sum.Kept+sum.Refunded+sum.Due {
		c.report.violate(checker.MoneyIsKept, "the money does not add up", "%d was paid, and the databases have %+v", c.report.Paid, sum)
	}
	for reference, payment := range c.Payments {
		c.report.Payments[payment.Status]++
		if !c.reported[reference] {
			c.report.violate(checker.MoneyIsKept, "a payment exists that nobody made", "%s is %s", reference, payment)
		}
	}
}
