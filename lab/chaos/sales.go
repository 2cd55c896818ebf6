package chaos

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/seckill-api/gatefault"
	"seckill/seckill-api/shopapi"
)

const (
	// An order with the short window expires during the run, and one with the long window never does.
	shortWindow, longWindow = 3, 7 * 24 * 60 * 60
	firstStock              = 60
	restockEvery            = 400 * time.Millisecond
	// A busy sale is closed and replaced this often. That puts closes among the faults, and it keeps
	// the gates small, so that a rebuild late in a long run takes no longer than an early one.
	busySaleLasts = 15 * time.Second
	// A busy sale is kept in stock for this many seconds of the crowd, since a restock can be held up.
	stockSeconds = 3
)

// sale is one of the run's sales. A busy one is kept in stock and its gate is left alone. A scarce one is
// sold out most of the time, and its gate is tampered with. A guarded one requires the coupon branch.
type sale struct {
	id              string
	mode            batch.Mode
	limit, window   int
	scarce, guarded bool
	// closing is when the sale's close was first sent, and closed when it was confirmed.
	closing, closed time.Time
}

// Sales on one shard share batches: both modes in one, and good purchases beside bad ones.
// The lone ones wait behind no backlog, so their refusals come while a fault still lasts.
var (
	scarceSales = []*sale{
		{id: onShard(0, "scarce-saga"), mode: batch.Saga, limit: 3, window: shortWindow, scarce: true},
		{id: onShard(1, "scarce-tcc"), mode: batch.TCC, limit: 1, window: shortWindow, scarce: true},
		{id: onShard(2, "slow-saga"), mode: batch.Saga, limit: 1, window: longWindow, scarce: true},
		{id: onShard(3, "lone-tcc"), mode: batch.TCC, limit: 3, window: shortWindow, scarce: true},
		{id: onShard(4, "lone-saga"), mode: batch.Saga, limit: 2, window: shortWindow, scarce: true},
	}
	guardedSales = []*sale{
		{id: onShard(1, "guarded-saga"), mode: batch.Saga, limit: 1, window: longWindow, guarded: true},
		{id: onShard(0, "guarded-tcc"), mode: batch.TCC, limit: 2, window: longWindow, guarded: true},
	}
)

// series is busy sales with the same terms, of which one is open at a time.
type series struct {
	name              string
	shard, limit      int
	mode              batch.Mode
	opened            int
	since             time.Time
	current, previous atomic.Pointer[sale]
}

func newSeries() []*series {
	return []*series{
		{name: "busy-saga", shard: 0, mode: batch.Saga, limit: 1},
		{name: "busy-tcc", shard: 1, mode: batch.TCC, limit: 2},
		{name: "mixed-saga", shard: 2, mode: batch.Saga, limit: 4},
		{name: "mixed-tcc", shard: 2, mode: batch.TCC, limit: 1},
	}
}

// onShard numbers name so that it falls on the shard.
func onShard(shard int, name string) string {
	for n := 1; ; n++ {
		if id := fmt.Sprint(name, "-", n); gatefault.ShardOf(id) == shard {
			return id
		}
	}
}

func idsOf(sales []*sale) (ids []string) {
	for _, s := range sales {
		ids = append(ids, s.id)
	}
	return ids
}

// busySales returns the open sale of each series.
func (c *crowd) busySales() (sales []*sale) {
	for _, one := range c.series {
		sales = append(sales, one.current.Load())
	}
	return sales
}

func (c *client) open(ctx context.Context, s *sale) error {
	terms := func(terms *shopapi.NewSale) {
		terms.PayWithinSeconds = &s.window
		if s.guarded {
			terms.Branches = []string{couponKey}
		}
	}
	var err error
	c.send(ctx, &write{}, "", func(ctx context.Context, _ shopapi.Client) error {
		_, err = fixture.Open(ctx, c.stack, s.id, s.mode, firstStock, fixture.Limit(s.limit), terms)
		return err
	})
	if err == nil {
		c.addSale(s)
	}
	return err
}

// openNext opens the next sale of a series, sends the crowd there, and closes the last one.
func (c *client) openNext(ctx context.Context, one *series) error {
	one.opened++
	next := &sale{id: onShard(one.shard, fmt.Sprint(one.name, "-", one.opened)), mode: one.mode, limit: one.limit, window: longWindow}
	if err := c.open(ctx, next); err != nil {
		return err
	}
	c.tend(ctx, next)
	last := one.current.Swap(next)
	if one.since = time.Now(); last == nil {
		return nil
	}
	last.closing = time.Now()
	one.previous.Store(last)
	closed := c.send(ctx, &write{}, c.stack.OperatorToken, func(ctx context.Context, api shopapi.Client) error {
		_, err := api.Switch(ctx, last.id, "close")
		return err
	})
	if closed != done {
		return fmt.Errorf("close %s: %s", last.id, closed)
	}
	last.closed = time.Now()
	return nil
}

// tend keeps a sale in stock. To a scarce one it adds a few units, or now and then withdraws some.
func (c *client) tend(ctx context.Context, s *sale) {
	var seen shopapi.Sale
	result := c.call(ctx, "", 0, func(ctx context.Context, api shopapi.Client) (err error) {
		seen, err = api.Sale(ctx, s.id)
		return err
	})
	plenty := int64(c.rate * stockSeconds / len(c.series))
	if s.guarded {
		plenty = firstStock
	}
	w := &write{verb: restocked, key: c.unique("restock-")}
	switch {
	case result != done:
		return
	case !s.scarce && seen.Remaining < plenty:
		w.amount = plenty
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
