package orders

import (
	"slices"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// applyLateReturn takes a refund of units without money after the order has been refunded. The refund that ended
// the order has released these units already, so all that can change is how many are written off. The order and
// its refunds end as they would have if this one had come first.
func (a *account) applyLateReturn(r *refund, p *payment) error {
	o := a.order
	i := slices.IndexFunc(a.refunds, func(other *refund) bool { return other.released > other.Quantity })
	if i < 0 {
		return problem.New(problem.Conflict, "nothing is left to refund")
	}
	ending := a.refunds[i]
	unnamed := ending.released - ending.Quantity
	if r.Quantity > unnamed {
		return errTooManyUnits(r, unnamed)
	}
	if a.writesOffTheRest(ending) {
		o.writtenOff -= unnamed
	}
	r.Status, r.Payment, r.released = orderapi.RefundApplied, p.Reference, r.Quantity
	ending.released -= r.Quantity
	if !r.Restock {
		o.writtenOff += r.Quantity
	}
	if o.writeOff = a.writesOffTheRest(r); o.writeOff {
		o.writtenOff += unnamed - r.Quantity
	}
	o.returned += r.Quantity
	o.undelivered = true
	return nil
}

// adoptRefunds gives the payment of a free order the refunds that were applied without it.
func (a *account) adoptRefunds(p *payment) {
	for _, r := range a.refunds {
		if r.Status != orderapi.RefundApplied || r.Payment != "" {
			continue
		}
		if r.Payment = p.Reference; a.order.Status == orderapi.Refunded {
			a.markRefunded(p, r.cause)
		}
	}
}
