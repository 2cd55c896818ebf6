package chaos

import (
	"context"
	"strconv"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/lab/fixture"
)

// Regulars come back again and again, and so run into their limits. One retires each second.
const regulars = 24

func (c *crowd) firstRegular() int { return int(time.Since(c.began).Seconds()) }

func regular(number int) string { return "regular-" + strconv.Itoa(number) }

// shop lives through one purchase, from the wish to the end of its order.
func (c *client) shop(ctx context.Context) {
	sales := scarceSales
	if c.chance(10) {
		sales = busySales
	}
	p := c.wish(sales[c.dice.IntN(len(sales))])
	if c.chance(60) {
		p.buyer, p.newcomer = regular(c.firstRegular()+c.dice.IntN(regulars)), false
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
	together(func() { first = c.ask(ctx, p, buy, 0) }, func() { second = c.twin().ask(ctx, p, buy, 0) })
	if second.got.Before(first.got) {
		first, second = second, first
	}
	p.note(first)
	p.note(second)
}

// live takes an order down one of the ways that it can go.
func (c *client) live(ctx context.Context, p *purchase) {
	amount := int64(p.quantity) * fixture.Price
	do := func(action verb, amount int64) outcome { return c.change(ctx, p, c.plan(p, action, amount)) }
	race := func(first, second *write) outcome {
		twin := c.twin()
		together(func() { c.change(ctx, p, first) }, func() { twin.change(ctx, p, second) })
		return first.outcome()
	}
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
	case roll < 75:
		do(cancel, 0)
	case roll < 85: // about when a short window closes
		_ = loop.Sleep(ctx, shortWindow*time.Second+time.Duration(c.dice.IntN(600)-200)*time.Millisecond)
		payment = do(pay, amount)
	default: // left unpaid
	}
	if payment != done {
		return
	}
	switch roll := c.dice.IntN(100); {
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

func together(first, second func()) {
	var running sync.WaitGroup
	running.Go(second)
	first()
	running.Wait()
}
