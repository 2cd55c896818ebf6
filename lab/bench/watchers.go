package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/stack/rig"
)

const (
	// Each watcher is a connection that sends one request a second.
	watchers = 10_000
	// Payments come at this rate beside the watchers, to see whether any is refused.
	paymentsPerSecond = 200
)

// audience is what the watchers look at in their turn, and what the shop gets done meanwhile.
type audience struct {
	label            string
	look             func(i int) request
	orders, payments tally
}

// watched times the hot sale beside a crowd that only looks. The first audience shows what the connections alone cost.
func (b *bench) watched(ctx context.Context) error {
	audiences := []*audience{
		{label: "/healthz", look: func(int) request { return get("/healthz", "") }},
		{label: "the sale", look: func(int) request { return get("/v1/sales/hot", "") }},
		{label: "the list of sales", look: func(i int) request { return get(fmt.Sprint("/v1/sales?limit=", 1+i%1000), "") }},
		{label: "their own orders", look: func(i int) request { return get("/v1/orders", b.token(i%b.scaled(watchers))) }},
	}
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		looks, err := s.sellWatched(ctx, audiences)
		if err != nil {
			return err
		}
		for _, a := range audiences {
			b.row(whole(b.scaled(watchers))+" poll "+a.label, "%s orders/s (%s refused); %.2f of the first row; %s of %s payments refused",
				whole(a.orders.perSecond()), whole(a.orders.refused), a.orders.perSecond()/audiences[0].orders.perSecond(),
				whole(a.payments.refused), whole(a.payments.done+a.payments.refused))
		}
		b.row("all four", "%s; peak memory %s", looks.refused("polls"), s.peakMemory())
		return s.audit(ctx, "hot")
	})
}

// sellWatched keeps the same connections throughout, and has them change what they look at with each turn.
func (s *shop) sellWatched(ctx context.Context, audiences []*audience) (looks replies, err error) {
	paymentsPerTurn := max(int(s.bench.Duration.Seconds()/2*paymentsPerSecond), 1)
	if err = cmp.Or(s.fill(ctx, "earlier", turns*len(audiences)*paymentsPerTurn), s.createSale(ctx, "hot", batch.Saga, plenty)); err != nil {
		return looks, err
	}
	unpaid, err := s.ordersOf(ctx, "earlier", -1)
	if err != nil {
		return looks, err
	}
	var current atomic.Pointer[audience]
	current.Store(audiences[0])
	stopWatching := s.watch(ctx, func(i int) request { return current.Load().look(i) })
	var all tally
	for turn := 0; turn < turns*len(audiences) && err == nil; turn++ {
		current.Store(audiences[turn%len(audiences)])
		err = s.takeWatchedTurn(ctx, current.Load(), &all, unpaid[turn*paymentsPerTurn:][:paymentsPerTurn])
	}
	looks, watchErr := stopWatching()
	return looks, cmp.Or(err, watchErr)
}

// takeWatchedTurn adds a turn to an audience's tallies, and to that of all the hot sale's orders.
func (s *shop) takeWatchedTurn(ctx context.Context, a *audience, all *tally, unpaid []ownedOrder) error {
	// The polls that the last turn has delayed must not count against this one.
	if err := loop.Sleep(ctx, min(time.Second, s.bench.Duration)); err != nil {
		return err
	}
	paying, before := s.each(unpaid, operators, s.payment), *all
	paying.rate = paymentsPerSecond
	paid := paying.start(ctx)
	err := s.sellInTurn(ctx, all, s.rush("hot"), "hot")
	payments, payErr := paid()
	a.orders.grow(tally{all.done - before.done, all.refused - before.refused, all.took - before.took})
	a.payments.grow(tally{done: payments.statuses[http.StatusOK], refused: len(unpaid) - payments.statuses[http.StatusOK]})
	return cmp.Or(err, payErr)
}

// watch starts the watchers, and returns once all have had time to connect. The function that it returns sends them home.
func (s *shop) watch(ctx context.Context, look func(i int) request) (stop func() (replies, error)) {
	count := s.bench.scaled(watchers)
	watching, cancel := context.WithCancel(ctx)
	ended := load{url: s.URL, connections: count, rate: float64(count), request: look}.start(watching)
	_ = loop.Sleep(ctx, min(2*time.Second, s.bench.Duration)) // the caller sees ctx too
	return func() (replies, error) {
		cancel()
		looks, err := ended()
		if errors.Is(err, context.Canceled) {
			err = ctx.Err()
		}
		return looks, err
	}
}

func (r replies) refused(what string) string {
	return fmt.Sprintf("%s of %s %s refused", whole(len(r.latencies)-r.statuses[http.StatusOK]), whole(len(r.latencies)), what)
}
