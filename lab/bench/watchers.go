package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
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

// watched times the hot sale beside a crowd that only looks. The first crowd shows what the connections alone cost.
func (b *bench) watched(ctx context.Context) error {
	var idle float64
	for _, watching := range []struct {
		label   string
		request func(i int) request
	}{
		{"/healthz", func(int) request { return get("/healthz", "") }},
		{"the sale", func(int) request { return get("/v1/sales/hot", "") }},
		{"the list of sales", func(i int) request { return get(fmt.Sprint("/v1/sales?limit=", 1+i%1000), "") }},
		{"their own orders", func(i int) request { return get("/v1/orders", b.token(i%b.scaled(watchers))) }},
	} {
		err := b.withShop(ctx, rig.Options{}, func(s *shop) error {
			result, looks, payments, err := s.sellWatched(ctx, watching.request)
			if err != nil {
				return err
			}
			idle = cmp.Or(idle, result.perSecond)
			b.row(whole(b.scaled(watchers))+" poll "+watching.label, "%s; %.2f of the first row; %s; %s; peak memory %s",
				result, result.perSecond/idle, looks.refused("polls"), payments.refused("payments"), result.memory)
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", watching.label, err)
		}
	}
	return nil
}

func (s *shop) sellWatched(ctx context.Context, look func(i int) request) (result sold, looks, payments replies, err error) {
	if err = cmp.Or(s.fill(ctx, "earlier", max(int(s.bench.Duration.Seconds()*paymentsPerSecond), 1)), s.createSale(ctx, "hot", batch.Saga, plenty)); err != nil {
		return result, looks, payments, err
	}
	unpaid, err := s.ordersOf(ctx, "earlier", -1)
	if err != nil {
		return result, looks, payments, err
	}
	stopWatching := s.watch(ctx, look)
	paying := s.each(unpaid, operators, s.payment)
	paying.rate = paymentsPerSecond
	paid := paying.start(ctx)
	result, err = s.sellUnaudited(ctx, s.rush("hot"), "hot")
	payments, payErr := paid()
	looks, watchErr := stopWatching()
	return result, looks, payments, cmp.Or(err, payErr, watchErr, s.audit(ctx, "hot"))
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
