package chaos

import (
	"context"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/lab/fixture"
)

// Regulars come back again and again, and so run into their limits. One retires each second.
const regulars = 24

func (c *crowd) firstRegular() int { return int(time.Since(c.began).Seconds()) }

func regular(number int) string { return oddName("regular", uint64(number)) }

// shop lives through one purchase, from the wish to the end of its order.
func (c *client) shop(ctx context.Context) {
	s := scarceSales[c.dice.IntN(len(scarceSales))]
	if c.chance(10) {
		s = c.anySeries().current.Load()
	}
	p := c.wish(s)
	if c.chance(60) {
		p.buyer, p.newcomer = regular(c.firstRegular()+c.dice.IntN(regulars)), false
		if c.chance(30) {
			p.buyer = c.oddWord()
		}
		if p.key != "" {
			p.key = c.unique("key-") + p.key // these buyers come back, and each purchase needs a key of its own
		}
	}
	if p.key != "" && c.chance(20) {
		c.doubleClick(ctx, p)
	}
	result := c.follow(ctx, p, c.insist(ctx, p, buy, c.dice.IntN(2)))
	if result == ordered {
		c.live(ctx, p)
	}
	if result.final() && p.key != "" && c.chance(30) {
		c.insist(ctx, p, []verb{buy, buy, reuseKey}[c.dice.IntN(3)], 0)
	}
}

func (c *client) doubleClick(ctx context.Context, p *purchase) {
	var first, second answer
	twin := c.twin()
	together(func() { first = c.ask(ctx, p, buy, 0) }, func() { second = twin.ask(ctx, p, buy, 0) })
	if second.got.Before(first.got) {
		first, second = second, first
	}
	c.note(p, first)
	c.note(p, second)
}

// live takes an order down one of the ways that it can go.
func (c *client) live(ctx context.Context, p *purchase) {
	amount := int64(p.quantity) * fixture.Price
	do := func(action verb, amount int64) outcome { return c.change(ctx, p, c.plan(p, action, amount)) }
	race := func(first, second *write) outcome { return c.race(ctx, p, first, second) }
	var payment outcome
	switch roll := c.dice.IntN(100); {
	case roll < 20:
		payment = do(pay, amount)
	case roll < 25:
		do(pay, amount+1)
		payment = do(pay, amount)
	case roll < 33:
		payment = race(c.plan(p, pay, amount), c.plan(p, pay, amount))
	case roll < 43:
		payment = race(c.plan(p, pay, amount), c.plan(p, cancel, 0))
	case roll < 50:
		do(cancel, 0)
		do(pay, amount)
	case roll < 63:
		do(cancel, 0)
	case roll < 75:
		c.refundEarly(ctx, p)
	case roll < 85: // about when a short window closes
		_ = loop.Sleep(ctx, shortWindow*time.Second+time.Duration(c.dice.IntN(600)-200)*time.Millisecond)
		payment = do(pay, amount)
	default: // left unpaid
	}
	if payment != done {
		return
	}
	switch roll := c.dice.IntN(100); {
	case roll < 35:
		c.refundInParts(ctx, p)
	case roll < 55:
		do(refund, 0)
	case roll < 70:
		do(writeOff, 0)
	case roll < 80:
		race(c.plan(p, refund, 0), c.plan(p, writeOff, 0))
	case roll < 90:
		do(cancel, 0)
	}
}

// race sends two writes at once, through the two API instances, and returns the first one's answer.
func (c *client) race(ctx context.Context, p *purchase, first, second *write) outcome {
	twin := c.twin()
	together(func() { c.change(ctx, p, first) }, func() { twin.change(ctx, p, second) })
	return first.outcome()
}

func together(first, second func()) {
	var running sync.WaitGroup
	running.Go(second)
	first()
	running.Wait()
}
