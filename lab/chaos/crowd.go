package chaos

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"seckill/internal/loop"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

const (
	minRate, maxRate = 100, 20_000
	// Rushers make the volume: each sends one purchase after another, and never looks back.
	rushers = 96
	// Shoppers make the variety: each follows its purchase to the end of the order's life.
	shoppers     = 96
	restockEvery = 400 * time.Millisecond
)

// crowd is the buyers, the payment provider and the operators.
type crowd struct {
	record
	stack          *rig.Rig
	apis           [2]string
	seed           uint64
	rate           int
	began          time.Time
	clients, names atomic.Uint64
}

func newCrowd(stack *rig.Rig, seed uint64, rate int) *crowd {
	c := &crowd{record: record{restocks: map[*sale][]*write{}}, stack: stack, seed: seed, rate: rate, began: time.Now()}
	for i, instance := range stack.Processes(rig.API) {
		c.apis[i] = instance.URLs[rig.API]
	}
	return c
}

// run begins new business until open ends, and finishes what it has begun unless ctx ends.
func (c *crowd) run(ctx, open context.Context) {
	var running sync.WaitGroup
	repeat := func(pace *rate.Limiter, step func(*client)) {
		member := c.newClient()
		running.Go(func() {
			for pace.Wait(open) == nil {
				step(member)
			}
		})
	}
	rush, stroll := rate.NewLimiter(rate.Limit(c.rate), rushers), rate.NewLimiter(rate.Limit(min(c.rate/2, 300)), 1)
	for range rushers {
		repeat(rush, func(member *client) { member.rush(ctx) })
	}
	for range shoppers {
		repeat(stroll, func(member *client) { member.shop(ctx) })
	}
	for _, s := range allSales {
		repeat(rate.NewLimiter(rate.Every(restockEvery), 1), func(member *client) { member.tend(ctx, s) })
	}
	running.Wait()
}

// wish records a newcomer's purchase, with a key or without.
func (c *client) wish(s *sale) *purchase {
	p := &purchase{sale: s, buyer: c.unique("buyer-"), quantity: 1 + c.dice.IntN(s.limit), newcomer: true}
	if c.chance(70) {
		p.key = c.unique("key-")
	}
	return c.add(p)
}

func (c *client) rush(ctx context.Context) {
	if !c.insist(ctx, c.wish(busySales[c.dice.IntN(len(busySales))]), buy, 0).admitted() {
		_ = loop.Sleep(ctx, retryPause) // leave the cores to whatever is recovering
	}
}

// tend keeps a busy sale in stock. To a scarce one it adds a few units, or now and then withdraws some.
func (c *client) tend(ctx context.Context, s *sale) {
	var seen shopapi.Sale
	result := c.call(ctx, "", 0, func(ctx context.Context, api shopapi.Client) (err error) {
		seen, err = api.Sale(ctx, s.id)
		return err
	})
	w := &write{verb: restocked, key: c.unique("restock-")}
	switch {
	case result != done:
		return
	case !s.scarce && seen.Remaining < int64(c.rate):
		w.amount = int64(c.rate)
	case s.scarce && seen.Remaining > 0 && c.chance(30):
		w.amount = -1 - c.dice.Int64N(seen.Remaining)
	case s.scarce && seen.Remaining == 0 && c.chance(50):
		w.amount = 1 + c.dice.Int64N(8)
	default:
		return
	}
	c.addRestock(s, w)
	c.send(ctx, w, c.stack.OperatorToken, func(ctx context.Context, api shopapi.Client) error {
		_, err := api.Restock(ctx, s.id, w.key, w.amount)
		return err
	})
}
