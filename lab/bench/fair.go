package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

const (
	variants         = 16
	entries, winners = 1_000_000, 1000
)

func (b *bench) fair(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	if err := b.withShop(ctx, rig.Options{}, func(s *shop) error { return s.sellVariants(ctx, peak) }); err != nil {
		return err
	}
	return b.withShop(ctx, rig.Options{}, func(s *shop) error { return s.draw(ctx, peak) })
}

func (s *shop) sellVariants(ctx context.Context, peak float64) error {
	ids, bodies := make([]string, variants), make([]string, variants)
	for i := range ids {
		ids[i] = strconv.Itoa(34 + i)
		bodies[i] = `{"variant":"` + ids[i] + `"}`
	}
	if _, err := fixture.Open(ctx, s.Rig, "sizes", batch.Saga, plenty, fixture.Variants(ids...)); err != nil {
		return err
	}
	purchases := s.rush("sizes")
	purchases.request = func(i int) request {
		purchase := s.purchase("sizes", i)
		purchase.body = bodies[i%variants]
		return purchase
	}
	result, err := s.sell(ctx, purchases, "sizes")
	if err == nil {
		s.bench.row(fmt.Sprint("a sale of ", variants, " variants"), "%s; %.2f of a plain sale", result, result.perSecond/peak)
	}
	return err
}

func (s *shop) draw(ctx context.Context, peak float64) error {
	b := s.bench
	units := int64(b.scaled(winners))
	count := max(b.scaled(entries), int(units)+3*handOvers)
	sale, err := fixture.Open(ctx, s.Rig, "draw", batch.Saga, units, fixture.Draw())
	if err != nil {
		return err
	}
	b.signTokens(count)
	entered, err := load{url: s.URL, connections: crowd, count: count, request: func(i int) request {
		return request{method: http.MethodPut, path: "/v1/sales/draw/entry", token: b.token(i)}
	}}.run(ctx)
	if err := cmp.Or(err, entered.only(http.StatusOK)); err != nil {
		return err
	}
	b.row(whole(count)+" entries", "%s/s; %.2f of the hot sale's orders; %s", whole(entered.perSecond()), entered.perSecond()/peak, entered.latency())

	before := s.peakMemory()
	took, err := timeOf(func() error {
		if err := sale.DrawNow(ctx); err != nil {
			return err
		}
		return s.until(ctx, func(stats shopapi.Stats) bool { return stats.Ordered == units }, "draw")
	})
	if err != nil {
		return err
	}
	b.row("drawn, and "+whole(units)+" winners have orders", "%s; peak memory %s, and %s before the draw", short(took), s.peakMemory(), before)
	if err := s.timeHandOvers(ctx, units); err != nil {
		return err
	}
	places := load{url: s.URL, connections: crowd, duration: b.Duration, request: func(i int) request {
		return request{method: http.MethodGet, path: "/v1/sales/draw/entry", token: b.token(i % count)}
	}}
	return cmp.Or(b.rates(ctx, measure{"entrants read their places", places, http.StatusOK}), s.audit(ctx, "draw"))
}
