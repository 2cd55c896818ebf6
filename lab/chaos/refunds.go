package chaos

import (
	"context"

	"seckill/lab/checker"
	"seckill/lab/fixture"
)

// planRefund records a refund that the payment provider is going to report. One in three is written off.
func (c *client) planRefund(p *purchase, amount int64, units int) *write {
	w := c.plan(p, reportRefund, amount)
	w.key, w.units, w.writeOff = c.unique("refund-"), units, c.chance(33)
	return w
}

// refundEarly reports a refund of some or all of a payment before that payment, or at the same time.
func (c *client) refundEarly(ctx context.Context, p *purchase) {
	amount := int64(p.quantity) * fixture.Price
	payment := c.plan(p, pay, amount)
	if c.chance(50) {
		amount = 1 + c.dice.Int64N(amount-1)
	}
	early := c.planRefund(p, amount, c.dice.IntN(p.quantity+1))
	if early.early = true; c.chance(50) {
		early.payment = payment.key
	}
	if early.racing = c.chance(30); early.racing {
		c.race(ctx, p, early, payment)
		return
	}
	c.change(ctx, p, early)
	c.change(ctx, p, payment)
}

// refundInParts gives back a part of a paid order, and then perhaps more than is left, or the rest in one of two ways.
func (c *client) refundInParts(ctx context.Context, p *purchase) {
	whole := int64(p.quantity) * fixture.Price
	part := 1 + c.dice.Int64N(whole-1)
	c.change(ctx, p, c.planRefund(p, part, c.dice.IntN(p.quantity+1)))
	switch roll := c.dice.IntN(100); {
	case roll < 20:
		c.change(ctx, p, c.planRefund(p, whole-part+1, 0))
	case roll < 50: // only one of the two fits
		c.race(ctx, p, c.planRefund(p, whole-part, 0), c.planRefund(p, whole-part, 0))
	case roll < 75:
		c.change(ctx, p, c.plan(p, refund, 0))
	}
}

// checkRefund makes sure that a reported refund counts once if it was accepted, and was refused only if it did not fit.
func (c comparison) checkRefund(p *purchase, w *write, order *checker.Order) {
	row, stored := c.refunds[w.key]
	switch {
	case w.outcome() == conflict && !stored && w.amount > int64(p.quantity)*fixture.Price-order.RefundedAmount:
	case w.outcome() != done:
		c.accuse(checker.MoneyIsKept, "a refund that fits was turned down", p)
	case !stored || row.OrderID != p.id || row.Amount != w.amount || row.Quantity != w.units || row.Restock == w.writeOff:
		c.accuse(checker.MoneyIsKept, "a refund is not on record", p)
	case row.Status != "applied":
		c.accuse(checker.MoneyIsKept, "a refund was not applied, though its payment has come", p)
	}
}
