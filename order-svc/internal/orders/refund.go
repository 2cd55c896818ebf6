package orders

import (
	"cmp"
	"slices"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// appliedRefund is a refund whose event has yet to be recorded.
type appliedRefund struct {
	*refund
	of *payment
}

// refundedPayment finds the payment that a refund is of. It returns nil if that has not come yet.
func (a *account) refundedPayment(r *refund) *payment {
	if r.Payment != "" {
		return a.findPayment(func(p *payment) bool { return p.Reference == r.Payment && p.Status != orderapi.PaymentWaiting })
	}
	if p := a.findPayment(func(p *payment) bool { return p.Reason == "" }); p != nil {
		return p
	}
	switch o := a.order; {
	case o != nil && o.Status == orderapi.Unpaid:
		return nil
	case o != nil && (o.Status == orderapi.Paid || o.Status == orderapi.Refunded):
		// A free order needs no payment. This one stands in for it, and is not saved.
		return &payment{Payment: orderapi.Payment{Amount: o.Amount, RefundedAmount: o.RefundedAmount, Status: orderapi.PaymentApplied}}
	}
	// No payment can be applied to this order any more, so the refund is of one that was due.
	return cmp.Or(
		a.findPayment(func(p *payment) bool {
			return p.Status == orderapi.PaymentRefundDue && p.Amount-p.RefundedAmount == r.Amount
		}),
		a.findPayment(func(p *payment) bool { return p.Status == orderapi.PaymentRefundDue }),
		a.findPayment(func(p *payment) bool { return p.Status == orderapi.PaymentRefunded }),
	)
}

// apply takes a refund off its payment and, if that was applied, off the order. It changes nothing if it refuses.
func (a *account) apply(r *refund, p *payment) error {
	o, left := a.order, p.Amount-p.RefundedAmount
	if p.Reason != "" {
		o = nil
	}
	switch {
	case r.Amount > left:
		return problem.New(problem.Conflict, "the refund is of %d, and %d is left of the payment", r.Amount, left)
	case o == nil && p.Reason == "":
		return errNoOrder // the database has lost the order, and a repair can restore it
	case o == nil && p.Status == orderapi.PaymentRefunded: // It has no money, and a payment that was due has no units.
		r.Status, r.Payment = orderapi.RefundApplied, p.Reference
		return nil
	case o != nil && o.Status == orderapi.Refunded:
		return a.applyLateReturn(r, p)
	case o != nil && o.Status != orderapi.Paid:
		return problem.New(problem.Conflict, "nothing is left to refund")
	case o != nil && r.Quantity > o.liveUnits():
		return errTooManyUnits(r, o.liveUnits())
	}
	// A free order has no money to complete, so its units decide.
	completes := r.Amount == left && (p.Amount > 0 || o == nil || r.Quantity == o.liveUnits())
	r.Status, r.Payment = orderapi.RefundApplied, p.Reference
	p.RefundedAmount += r.Amount
	if completes {
		a.markRefunded(p, r.cause)
	}
	if o == nil {
		return nil
	}
	if r.released = r.Quantity; !r.Restock {
		o.writtenOff += r.Quantity
	}
	if completes {
		r.released = o.liveUnits()
		o.Status, o.EndedAt = orderapi.Refunded, &a.now
		if o.writeOff = a.writesOffTheRest(r); o.writeOff {
			o.writtenOff += r.released - r.Quantity
		}
	}
	o.RefundedAmount += r.Amount
	o.RefundedQuantity += r.released
	o.returned += r.Quantity
	o.undelivered = o.undelivered || completes || r.released > 0
	a.addTakings(o.SaleID, 0, r.Amount)
	return nil
}

func errTooManyUnits(r *refund, left int) error {
	return problem.New(problem.Conflict, "the refund is of %d units, and the order has %d left", r.Quantity, left)
}

// writesOffTheRest decides about the units that no refund has named, in a way that does not depend on which came last.
// The refunds that name no units speak for them or, if there are none, all do. One that is without restock is enough.
// An operator's refund of the rest has no reference, and decides alone.
func (a *account) writesOffTheRest(last *refund) bool {
	if last.Reference == "" {
		return !last.Restock
	}
	voices := slices.DeleteFunc(append(slices.Clone(a.refunds), last), func(r *refund) bool {
		return r.Status != orderapi.RefundApplied || r.Payment != last.Payment
	})
	namesUnits := func(r *refund) bool { return r.Quantity > 0 }
	if silent := slices.DeleteFunc(slices.Clone(voices), namesUnits); len(silent) > 0 {
		voices = silent
	}
	return slices.ContainsFunc(voices, func(r *refund) bool { return !r.Restock })
}

func (a *account) markRefunded(p *payment, cause orderapi.Cause) {
	p.Status, p.RefundedAt, p.RefundedBy = orderapi.PaymentRefunded, &a.now, cmp.Or(cause.Actor, orderapi.ActorSystem)
}

// applyWaitingRefunds applies each waiting refund whose payment has come. It returns the last one for each payment.
func (a *account) applyWaitingRefunds() (applied []appliedRefund) {
	for _, r := range a.refunds {
		if r.Status != orderapi.RefundWaiting {
			continue
		}
		switch p := a.refundedPayment(r); {
		case p == nil || p.Reason == "" && a.order == nil:
		case a.apply(r, p) != nil:
			r.Status, r.Payment = orderapi.RefundRejected, p.Reference
			a.record(orderapi.EventPaymentRefundRejected, r.cause, p.Payment)
		default:
			applied = append(slices.DeleteFunc(applied, func(earlier appliedRefund) bool { return earlier.of == p }), appliedRefund{r, p})
		}
	}
	return applied
}

// announce records the events of refunds.
func (a *account) announce(applied []appliedRefund) {
	for _, r := range applied {
		switch ofOrder, isWhole := r.of.Reason == "", r.of.Status == orderapi.PaymentRefunded; {
		case ofOrder && isWhole:
			a.recordOrder(orderapi.EventOrderRefunded, r.cause)
		case ofOrder:
			a.recordOrder(orderapi.EventOrderPartlyRefunded, r.cause)
		case isWhole:
			a.record(orderapi.EventPaymentRefunded, r.cause, r.of.Payment)
		default:
			a.record(orderapi.EventPaymentPartlyRefunded, r.cause, r.of.Payment)
		}
	}
}

// addRefund stores a new refund. It applies it if its payment has come, and otherwise lets it wait.
func (a *account) addRefund(record orderapi.RefundRecord, cause orderapi.Cause) (*refund, error) {
	record.Status, record.CreatedAt = orderapi.RefundWaiting, a.now
	r := &refund{RefundRecord: record, orderID: a.id, cause: cause}
	if p := a.refundedPayment(r); p != nil {
		if err := a.applyAndAnnounce(r, p, cause); err != nil {
			return nil, err
		}
	} else if err := a.checkRoomFor(r); err != nil {
		return nil, err
	} else if a.order != nil && a.order.Status == orderapi.Paid { // The order is ready to ship, and the refund may name its payment wrongly.
		a.recordOrder(orderapi.EventOrderRefundUnmatched, cause)
	}
	a.refunds = append(a.refunds, r)
	return r, nil
}

// correctPayment lets the repeat of a refund that is still waiting name another payment, if that one has come.
func (a *account) correctPayment(r *refund, reference string, cause orderapi.Cause) error {
	p := a.refundedPayment(&refund{RefundRecord: orderapi.RefundRecord{Payment: reference}})
	if p == nil {
		return nil
	}
	return a.applyAndAnnounce(r, p, cause)
}

func (a *account) applyAndAnnounce(r *refund, p *payment, cause orderapi.Cause) error {
	isLate := p.Status == orderapi.PaymentRefunded
	if err := a.apply(r, p); err != nil {
		return err
	}
	switch r.cause = cause; {
	case !isLate:
		a.announce([]appliedRefund{{r, p}})
	case p.Reason == "":
		a.recordOrder(orderapi.EventOrderUnitsReturned, cause)
	}
	return nil
}

// checkRoomFor refuses an early refund that could not be applied when the order is paid, as it would be refused afterwards.
func (a *account) checkRoomFor(r *refund) error {
	switch {
	case a.order == nil:
		return nil
	case r.Quantity > a.order.Quantity:
		return errTooManyUnits(r, a.order.liveUnits())
	case r.Payment != "":
		return nil // the payment that it names may be of any amount
	}
	amount, units := a.order.Amount, a.order.Quantity
	for _, earlier := range a.refunds {
		if earlier.Status == orderapi.RefundWaiting && earlier.Payment == "" {
			amount, units = amount-earlier.Amount, units-earlier.Quantity
		}
	}
	if r.Amount > amount || r.Quantity > units {
		return problem.New(problem.Conflict, "the refund is of %d and %d units, and the order has %d and %d units left", r.Amount, r.Quantity, amount, units)
	}
	return nil
}
