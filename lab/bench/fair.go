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
	if err := b.withShop(ctx, rig.Options{}, func(s *shop) error { return s.timeVariantsAndEntries(ctx) }); err != nil {
		return err
	}
	return b.withShop(ctx, rig.Options{}, func(s *shop) error { return s.draw(ctx) })
}

func (s *shop) timeVariantsAndEntries(ctx context.Context) error {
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
	if _, err := fixture.Open(ctx, s.Rig, "draw", batch.Saga, 1, fixture.Draw()); err != nil {
		return err
	}
	var sized, entered tally
	plain, err := s.besidePlainSale(ctx,
		func(int) error { return s.sellInTurn(ctx, &sized, purchases, "sizes") },
		func(int) error {
			entrants := s.entrants(entered.done)
			entrants.duration = s.bench.Duration / 2
			return entered.add(ctx, entrants, nil)
		})
	if err != nil {
		return err
	}
	s.bench.row(fmt.Sprint("orders in a sale of ", variants, " variants"), "%s", sized.beside(plain))
	s.bench.row("entries in a draw", "%s", entered.beside(plain))
	return s.audit(ctx, "sizes")
}

// entrants is the crowd at full speed, each request an entry from a new buyer.
func (s *shop) entrants(earlier int) load {
	return load{url: s.URL, connections: crowd, request: func(i int) request {
		return request{method: http.MethodPut, path: "/v1/sales/draw/entry", token: s.bench.token(earlier + i)}
	}}
}

func (s *shop) draw(ctx context.Context) error {
	b := s.bench
	units := int64(b.scaled(winners))
	count := max(b.scaled(entries), int(units)+3*handOvers)
	sale, err := fixture.Open(ctx, s.Rig, "draw", batch.Saga, units, fixture.Draw())
	if err != nil {
		return err
	}
	b.signTokens(count)
	entrants := s.entrants(0)
	entrants.count = count
	entered, err := entrants.run(ctx)
	if err := cmp.Or(err, entered.only(http.StatusOK)); err != nil {
		return err
	}
	b.row(whole(count)+" entries", "%s/s; %s", whole(entered.perSecond()), entered.latency())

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
