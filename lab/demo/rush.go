package demo

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/seckill-api/shopapi"
)

const (
	connections = 128 // as many as the client keeps open
	statsPoll   = 20 * time.Millisecond
	busyPause   = 100 * time.Millisecond
	// A sale that settles nothing for this long is given up.
	stallLimit = time.Minute
)

// sale is what a crowd got.
type sale struct {
	id               string
	orders, refusals int64
	// selling lasts from the first request until both databases have the last order,
	// and refusing from the first refusal to the last.
	selling, refusing time.Duration
}

// crowd is buyers who each ask once for one unit.
type crowd struct {
	stage  *stage.Stage
	sale   string
	buyers int64

	next, admitted, refused atomic.Int64
	firstRefusal            atomic.Pointer[time.Time]
}

func rush(s *stage.Stage, out *screen.Screen, mode batch.Mode, units int, title, explanation string) sale {
	s.Mode = mode
	s.Act(title)
	s.Sell(int64(units))
	if s.Err() != nil {
		return sale{}
	}
	c := &crowd{stage: s, sale: s.Sale(), buyers: int64(units + (units+1)/2)}
	out.Show("%s buyers want %s units, over HTTP.\n%s\n", count(c.buyers), count(int64(units)), explanation)

	result := sale{id: c.sale, orders: int64(units)}
	var watching sync.WaitGroup
	watching.Go(func() { result.selling = c.watch(newBar(out, result.orders)) })
	result.refusing = c.buy()
	watching.Wait()
	result.refusals = c.refused.Load()
	if s.Err() == nil {
		out.Show("\n%s buyers were told 202 and have their orders. %s were told sold_out.", count(c.admitted.Load()), count(result.refusals))
	}
	if c.admitted.Load() != result.orders {
		s.Check(fmt.Errorf("%d purchases were admitted for %d units", c.admitted.Load(), units))
	}
	return result
}

// buy returns when every buyer has an answer, with the time that the refusals took.
func (c *crowd) buy() time.Duration {
	var running sync.WaitGroup
	for range connections {
		running.Go(func() {
			for n := c.next.Add(1); n <= c.buyers && c.stage.Check(c.ask(c.stage.Context(), n)); n = c.next.Add(1) {
			}
		})
	}
	running.Wait()
	if first := c.firstRefusal.Load(); first != nil {
		return time.Since(*first)
	}
	return 0
}

// ask does what a shop's client should: after a 503 it sends the request again, with the same key.
func (c *crowd) ask(ctx context.Context, n int64) error {
	buyer := c.stage.Rig.Buyer("buyer-" + strconv.FormatInt(n, 10))
	for {
		sent := time.Now()
		_, err := buyer.Buy(ctx, c.sale, "cart-1", shopapi.NewPurchase{}, 0)
		switch {
		case err == nil:
			c.admitted.Add(1)
			return nil
		case problem.Is(err, problem.SoldOut):
			c.firstRefusal.CompareAndSwap(nil, &sent)
			c.refused.Add(1)
			return nil
		case !problem.Is(err, problem.Unavailable) || loop.Sleep(ctx, busyPause) != nil:
			return err
		}
	}
}

// watch moves the bar until every unit is ordered, and returns how long that took.
func (c *crowd) watch(progress *bar) time.Duration {
	s, began := c.stage, time.Now()
	defer progress.end()
	for ordered, moved := int64(0), began; ordered < progress.total && loop.Sleep(s.Context(), statsPoll) == nil; {
		stats, err := s.Rig.Operator.Stats(s.Context(), c.sale)
		if s.Check(err) && stats.Ordered > ordered {
			ordered, moved = stats.Ordered, time.Now()
			progress.set(ordered)
		}
		if time.Since(moved) > stallLimit {
			s.Check(fmt.Errorf("the sale has stood still at %d orders for %s", ordered, stallLimit))
		}
	}
	return time.Since(began)
}
