package chaos

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/checker"
)

const (
	notFound       = outcome(problem.NotFound)
	soldOut        = outcome(problem.SoldOut)
	notEnoughStock = outcome(problem.NotEnoughStock)
	limitReached   = outcome(problem.LimitReached)
	ended          = outcome(problem.Ended)
	keyReused      = outcome(problem.KeyReused)
	conflict       = outcome(problem.Conflict)
	refundDue      = outcome(problem.RefundDue)
)

// mayRefuse tells whether the sale can have had reason to say this to a purchase by that time.
func (s *sale) mayRefuse(o outcome, by time.Time) bool {
	return o == soldOut || o == notEnoughStock || o == limitReached || o == ended && !s.closing.IsZero() && s.closing.Before(by)
}

// belief is what a client has been led to expect of its purchase.
type belief struct {
	// first is the first 202, latest the last purchase request that got one, and end the first final answer.
	first, latest, end *answer
	// lost is set once a 202 has been taken back, unless another has followed.
	lost bool
	// unsure is set if a request went unanswered, and so may be admitted at any time.
	unsure bool
	// tooLateToStop is set if an operator could not fail the purchase, because it had become an order.
	tooLateToStop bool
}

func (c comparison) checkPurchase(p *purchase) {
	var told belief
	for i := range p.answers {
		c.hear(p, &told, &p.answers[i])
	}
	if p.id != "" {
		c.checkEnd(p, told)
		return
	}
	if told.unsure {
		c.unheard[checker.Claim{Sale: p.sale.id, Buyer: p.buyer, Quantity: p.quantity}]++
		c.report.Unanswered++
	} else {
		c.report.Refused++
	}
}

// hear checks an answer against those that the client had before it sent the request.
func (c comparison) hear(p *purchase, told *belief, a *answer) {
	after := func(earlier *answer) bool { return earlier != nil && a.sent.After(earlier.got) }
	switch {
	case a.outcome == silence:
		told.unsure = told.unsure || a.verb == buy
		return
	case a.verb == stop && a.outcome == conflict:
		told.tooLateToStop = true
		return
	case a.verb == reuseKey:
		if a.outcome != keyReused {
			c.accuse(checker.RetriesAreSafe, "a key was accepted with another body", p)
		}
		return
	case a.id != "" && a.id != p.id:
		c.accuse(checker.RetriesAreSafe, "one key gave two purchases", p)
	case told.end != nil && (after(told.end) || a.outcome.final()) && (a.outcome != told.end.outcome || a.reason != told.end.reason):
		c.accuse(checker.EndsOnce, "a final answer changed", p)
	case a.outcome.admitted():
	case a.verb == buy && !p.sale.mayRefuse(a.outcome, a.got) || a.verb != buy && a.outcome != notFound:
		c.accuse(checker.EndsOnce, "an answer makes no sense", p)
	case a.outcome == limitReached && p.newcomer:
		c.accuse(checker.NeverUndersold, "a buyer with no other purchase was refused at the limit", p)
	case after(told.first) && !told.lost:
		told.lost = true
		if !c.wiped(p, told, a.got) {
			c.accuse(checker.EndsOnce, "a 202 was taken back, and no wipe found it in the queue", p)
		}
	}
	if !a.outcome.admitted() {
		return
	}
	if told.first == nil {
		told.first = a
	}
	if a.verb == buy {
		told.latest, told.lost = a, false
	}
	if told.end == nil && a.outcome.final() {
		told.end = a
	}
}

// wiped is the one exception: a wipe found the purchase in the queue, after its latest 202 was asked for and before by.
func (c comparison) wiped(p *purchase, told *belief, by time.Time) bool {
	return slices.ContainsFunc(c.wipes[p.id], func(wipe span) bool { return wipe.to.After(told.latest.sent) && wipe.from.Before(by) })
}

// checkEnd compares what a client was told with how its purchase ended in the databases.
func (c comparison) checkEnd(p *purchase, told belief) {
	if other := c.admitted[p.id]; other != nil {
		c.report.violate(checker.RetriesAreSafe, "two purchases have one id", "%s\n%s", other, p)
	}
	c.admitted[p.id] = p
	c.report.Admitted++
	hold, end := c.Holds[p.id], answer{outcome: ordered}
	switch {
	case hold != nil && hold.State == "failed":
		end = answer{outcome: failed, reason: hold.Reason}
		c.report.Failed[hold.Reason]++
	case c.Orders[p.id] == nil:
		end.outcome = notFound
		c.report.Lost++
	}
	switch {
	case told.end != nil && (told.end.outcome != end.outcome || told.end.reason != end.reason):
		c.accuse(checker.EndsOnce, "a final answer is not what the databases hold", p)
	case end.outcome == notFound && !told.lost && !c.wiped(p, &told, time.Now()):
		c.accuse(checker.EndsOnce, "a 202 was lost, and no wipe found it in the queue", p)
	case end.outcome != notFound && told.lost && !told.unsure:
		c.accuse(checker.EndsOnce, "a purchase that read as lost came back by itself", p)
	case hold != nil && hold.Claim != checker.Claim{Sale: p.sale.id, Buyer: p.buyer, Quantity: p.quantity}:
		c.accuse(checker.EndsOnce, "a purchase is not what its buyer asked for", p)
	case end.outcome == failed && !c.mayFail(p, end.reason):
		c.accuse(checker.EndsOnce, "a purchase failed without cause", p)
	case told.tooLateToStop && end.outcome != ordered:
		c.accuse(checker.EndsOnce, "a purchase could not be failed, and has no order", p)
	case end.outcome == ordered:
		c.checkOrder(p, c.Orders[p.id])
	}
}

// checkOrder makes sure that the purchase was allowed to become an order, and that the buyer's text is unchanged in it.
func (c comparison) checkOrder(p *purchase, order *checker.Order) {
	var metadata map[string]string
	unreadable := len(order.Metadata) > 0 && json.Unmarshal(order.Metadata, &metadata) != nil
	switch {
	case unreadable || order.AddressID != p.address || !maps.Equal(metadata, p.metadata):
		c.accuse(checker.EndsOnce, "an order has another address or other metadata than its purchase", p)
	case !p.sale.closed.IsZero() && p.answers[0].sent.After(p.sale.closed):
		c.accuse(closeHolds, "a purchase that was sent after the close has an order", p)
	case p.usesBranch():
		c.report.Coupons++
	}
}

// mayFail allows a failure only where the run has given cause for it.
func (c comparison) mayFail(p *purchase, reason string) bool {
	switch reason {
	case badCouponReason, batch.Refused:
		return p.hasCoupon(badCoupon)
	case "stopped":
		return slices.ContainsFunc(p.answers, func(a answer) bool { return a.verb == stop })
	}
	gateMayBeWrong := p.sale.scarce || c.failedOver
	return gateMayBeWrong && p.sale.mayRefuse(outcome(reason), time.Now()) && (outcome(reason) != limitReached || !p.newcomer)
}
