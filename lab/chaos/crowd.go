package chaos

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"seckill/internal/loop"
	"seckill/stack/rig"
)

const (
	minRate, maxRate = 100, 20_000
	// Rushers make the volume: each sends one purchase after another, and never looks back.
	rushers = 128
	// Shoppers make the variety: each follows its purchase to the end of the order's life.
	shoppers, maxShoppersRate = 96, 300
	// Coupon users are a group of their own, so that the shoppers go on while the coupon branch keeps these waiting.
	couponUsers, couponRate = 48, 40
)

// crowd is the buyers, the payment provider and the operators.
type crowd struct {
	record
	stack  *rig.Rig
	apis   [2]string
	seed   uint64
	rate   int
	began  time.Time
	series []*series
	draws  draws
	// poisonWanted has the next coupon user present a coupon on which the branch always fails.
	poisonWanted atomic.Bool
	// repairWanted is set from a force stop until the repair after it has finished.
	repairWanted                     atomic.Bool
	clients, names, buyers, admitted atomic.Uint64
}

func newCrowd(ctx context.Context, stack *rig.Rig, seed uint64, rate int) (c *crowd, err error) {
	c = &crowd{record: record{restocks: map[*sale][]*write{}}, stack: stack, seed: seed, rate: rate, began: time.Now(), series: newSeries()}
	for i, instance := range stack.Processes(rig.API) {
		c.apis[i] = instance.URLs[rig.API]
	}
	operator := c.newClient()
	for _, s := range slices.Concat(scarceSales, guardedSales) {
		err = errors.Join(err, operator.open(ctx, s))
	}
	for _, one := range c.series {
		err = errors.Join(err, operator.openNext(ctx, one))
	}
	return c, err
}

// run begins new business until open ends, and finishes what it has begun unless ctx ends.
// It tells trouble of each call by an operator that the API should not have refused.
func (c *crowd) run(ctx, open context.Context, trouble func(error)) {
	var running sync.WaitGroup
	repeat := func(members int, pace *rate.Limiter, step func(*client)) {
		for range members {
			member := c.newClient()
			running.Go(func() {
				for pace.Wait(open) == nil {
					step(member)
				}
			})
		}
	}
	repeat(rushers, rate.NewLimiter(rate.Limit(c.rate), rushers), func(member *client) { member.rush(ctx) })
	repeat(shoppers, rate.NewLimiter(rate.Limit(min(c.rate/2, maxShoppersRate)), 1), func(member *client) { member.shop(ctx) })
	repeat(couponUsers, rate.NewLimiter(couponRate, couponRate/4), func(member *client) { member.useCoupon(ctx) })
	for _, s := range slices.Concat(scarceSales, guardedSales) {
		repeat(1, rate.NewLimiter(rate.Every(restockEvery), 1), func(member *client) { member.tend(ctx, s) })
	}
	repeat(1, rate.NewLimiter(rate.Every(time.Second), 1), func(operator *client) {
		if c.repairWanted.Swap(false) && operator.repair(ctx) != nil {
			c.repairWanted.Store(true)
		}
	})
	for _, one := range c.series {
		repeat(1, rate.NewLimiter(rate.Every(restockEvery), 1), func(member *client) {
			if time.Since(one.since) < busySaleLasts {
				member.tend(ctx, one.current.Load())
			} else if err := member.openNext(ctx, one); err != nil {
				trouble(err)
			}
		})
	}
	running.Go(func() { c.draws.run(ctx, open, c.newClient(), trouble) })
	running.Wait()
}

// wish records a newcomer's purchase, with a key or without, and now and then with odd text.
func (c *client) wish(s *sale) *purchase {
	p := &purchase{sale: s, buyer: oddName("buyer", c.buyers.Add(1)), quantity: 1 + c.dice.IntN(s.limit), newcomer: true}
	if c.chance(70) {
		p.key = c.oddKey()
	}
	if c.chance(10) {
		p.address, p.metadata = c.oddWord(), c.oddMetadata()
	}
	return c.add(p)
}

func (c *client) anySeries() *series { return c.series[c.dice.IntN(len(c.series))] }

func (c *client) rush(ctx context.Context) {
	one := c.anySeries()
	s := one.current.Load()
	if closed := one.previous.Load(); closed != nil && c.chance(1) {
		s = closed
	}
	if !c.insist(ctx, c.wish(s), buy, 0).admitted() {
		_ = loop.Sleep(ctx, retryPause) // leave the cores to whatever is recovering
	}
}
