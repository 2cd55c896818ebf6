package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"seckill/internal/loop"
	"seckill/lab/fixture"
	"seckill/stack/rig"
)

// The payments, cancels and refunds are timed on this many orders each.
const changedOrders = 50_000

// requests times the other requests of a sale on the hot sale's 256 connections, each beside the rate that bounds it.
func (b *bench) requests(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		if err := s.fill(ctx, "gone", 2*b.scaled(changedOrders)); err != nil {
			return err
		}
		orders, err := s.ordersOf(ctx, "gone", -1)
		if err != nil {
			return err
		}
		return cmp.Or(s.timeReads(ctx, orders, peak), s.timeChanges(ctx, orders, peak), s.audit(ctx, "gone"))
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

// timeChanges stops each clock when the stock database has followed the last order.
func (s *shop) timeChanges(ctx context.Context, orders []ownedOrder, peak float64) error {
	paid, cancelled := orders[:len(orders)/2], orders[len(orders)/2:]
	for _, change := range []struct {
		label  string
		orders []ownedOrder
		ask    func(ownedOrder) request
	}{
		{"payments, until the holds are sold", paid, s.payment},
		{"refunds, until the holds are released", paid, s.refund},
		{"cancels, until the holds are released", cancelled, cancellation},
	} {
		result, err := s.each(change.orders, crowd, change.ask).run(ctx)
		if err := cmp.Or(err, result.only(http.StatusOK), s.awaitRelay(ctx)); err != nil {
			return fmt.Errorf("%s: %w", change.label, err)
		}
		rate := float64(len(change.orders)) / time.Since(result.began).Seconds()
		s.bench.row(change.label, "%s/s; %.2f of the hot sale's orders", whole(rate), rate/peak)
	}
	return nil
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
