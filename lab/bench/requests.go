package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"seckill/internal/loop"
	"seckill/lab/fixture"
	"seckill/stack/rig"
)

// The reads are timed on a sale that has sold this many units.
const readOrders = 100_000

// requests times the other requests of a sale on the hot sale's 256 connections, each beside the rate that bounds it.
func (b *bench) requests(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		if err := s.fill(ctx, "gone", b.scaled(readOrders)); err != nil {
			return err
		}
		orders, err := s.ordersOf(ctx, "gone", -1)
		if err != nil {
			return err
		}
		return cmp.Or(s.timeReads(ctx, orders, peak), s.timeChanges(ctx))
	})
}

func (s *shop) timeReads(ctx context.Context, orders []ownedOrder, peak float64) error {
	var empty float64
	for _, read := range []struct {
		label, of string
		bound     *float64
		status    int
		request   func(i int) request
	}{
		{"an empty handler, /healthz", "", nil, http.StatusOK, func(int) request { return get("/healthz", "") }},
		{"reading a sale", "the empty handler", &empty, http.StatusOK, func(int) request { return get("/v1/sales/gone", "") }},
		{"sold out", "the empty handler", &empty, http.StatusConflict, func(i int) request {
			latecomer := s.purchase("gone", len(orders)+i%max(len(s.bench.tokens)-len(orders), crowd))
			latecomer.key = ""
			return latecomer
		}},
		{"reading one's own order", "the hot sale's orders", &peak, http.StatusOK, func(i int) request {
			return get("/v1/orders/"+orders[i%len(orders)].ID, orders[i%len(orders)].token)
		}},
	} {
		result, err := load{url: s.URL, connections: crowd, duration: s.bench.Duration, request: read.request}.run(ctx)
		served := float64(result.statuses[read.status]) / result.elapsed.Seconds()
		switch {
		case err != nil || served == 0:
			return fmt.Errorf("%s: %w", read.label, cmp.Or(err, result.only(read.status)))
		case read.bound == nil:
			empty = served
			s.bench.row(read.label, "%s/s", whole(served))
		default:
			others := len(result.latencies) - result.statuses[read.status]
			s.bench.row(read.label, "%s/s (%s refused); %.2f of %s", whole(served), whole(others), served / *read.bound, read.of)
		}
	}
	return nil
}

// timeChanges pays for half of each turn's orders and refunds them, and cancels the others. Each clock stops
// when the stock database has followed the last order.
func (s *shop) timeChanges(ctx context.Context) error {
	var paid, refunded, cancelled tally
	plain, err := s.besidePlainSale(ctx, func(int) error {
		orders, err := s.ordersOf(ctx, "plain", -1)
		if err != nil {
			return err
		}
		kept, unwanted := orders[:len(orders)/2], orders[len(orders)/2:]
		return cmp.Or(paid.add(ctx, s.each(kept, crowd, s.payment), s.awaitRelay), refunded.add(ctx, s.each(kept, crowd, s.refund), s.awaitRelay),
			cancelled.add(ctx, s.each(unwanted, crowd, cancellation), s.awaitRelay))
	})
	if err == nil {
		s.bench.row("payments, until the holds are sold", "%s", paid.beside(plain))
		s.bench.row("refunds, until the holds are released", "%s", refunded.beside(plain))
		s.bench.row("cancels, until the holds are released", "%s", cancelled.beside(plain))
	}
	return err
}

func (s *shop) payment(o ownedOrder) request {
	return s.admin(http.MethodPost, "/orders/"+o.ID+"/payment", fmt.Sprintf(`{"reference":"pay-%s","amount":%d}`, o.ID, fixture.Price))
}

func (s *shop) refund(o ownedOrder) request {
	return s.admin(http.MethodPost, "/orders/"+o.ID+"/refund", "")
}

func cancellation(o ownedOrder) request {
	return request{method: http.MethodPost, path: "/v1/orders/" + o.ID + "/cancel", token: o.token}
}

// awaitRelay waits until the stock database has heard of every change to an order.
func (s *shop) awaitRelay(ctx context.Context) error {
	for {
		var undelivered []string
		if err := s.orders.WithContext(ctx).Table("orders").Where("owed = 1").Limit(1).Pluck("id", &undelivered).Error; err != nil || len(undelivered) == 0 {
			return err
		}
		if err := loop.Sleep(ctx, poll); err != nil {
			return err
		}
	}
}
