package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"seckill/internal/batch"
)

// A shared machine's speed can drift by a third within minutes. So loads whose ratio matters take short turns on one stack.
const turns = 3

// tally is what a load has done in its turns.
type tally struct {
	done, refused int
	took          time.Duration
}

func (t tally) perSecond() float64 { return float64(t.done) / t.took.Seconds() }

func (t *tally) grow(by tally) {
	t.done, t.refused, t.took = t.done+by.done, t.refused+by.refused, t.took+by.took
}

// beside words a tally with its ratio to the plain sale's.
func (t tally) beside(plain tally) string {
	return fmt.Sprintf("%s/s (%s refused); %.2f of a plain sale's %s", whole(t.perSecond()), whole(t.refused), t.perSecond()/plain.perSecond(), whole(plain.perSecond()))
}

// sellInTurn adds a turn of purchases to a tally. The buyers are new in each turn.
func (s *shop) sellInTurn(ctx context.Context, sum *tally, purchases load, sales ...string) error {
	earlier, ask := sum.done+sum.refused, purchases.request
	purchases.duration, purchases.request = s.bench.Duration/2, func(i int) request { return ask(earlier + i) }
	result, err := s.sellAfter(ctx, sum.done, purchases, sales...)
	sum.grow(tally{result.orders, result.refused, result.took})
	return err
}

// besidePlainSale has a plain sale and the other loads take turns, and returns the plain sale's tally. Its id is "plain".
func (s *shop) besidePlainSale(ctx context.Context, others ...func(turn int) error) (plain tally, _ error) {
	err := s.createSale(ctx, "plain", batch.Saga, plenty)
	for turn := 0; turn < turns && err == nil; turn++ {
		err = s.sellInTurn(ctx, &plain, s.rush("plain"), "plain")
		for i := 0; i < len(others) && err == nil; i++ {
			err = others[i](turn)
		}
	}
	if err != nil {
		return plain, err
	}
	return plain, s.audit(ctx, "plain")
}

// add runs a load that must get only 200s, and then whatever has to follow it before the clock stops.
func (t *tally) add(ctx context.Context, requests load, follow func(context.Context) error) error {
	result, err := requests.run(ctx)
	if err = cmp.Or(err, result.only(http.StatusOK)); err == nil && follow != nil {
		err = follow(ctx)
	}
	t.grow(tally{done: len(result.latencies), took: time.Since(result.began)})
	return err
}
