package bench

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

const (
	lifeOrders     = 10_000
	expiringOrders = 100_000
	operators      = 16 // connections
)

// fill creates a sale and sells exactly count units of it, to buyers 0 and up.
func (s *shop) fill(ctx context.Context, sale string, count int) error {
	if err := s.createSale(ctx, sale, batch.Saga, int64(count)); err != nil {
		return err
	}
	purchases := s.rush(sale)
	purchases.duration, purchases.count = 0, count
	result, err := s.sellUnaudited(ctx, purchases, sale)
	return cmp.Or(err, result.only(http.StatusAccepted))
}

// ownedOrder is an order's id with its buyer's token.
type ownedOrder struct{ ID, Buyer, token string }

// ordersOf returns unpaid orders.
func (s *shop) ordersOf(ctx context.Context, sale string, limit int) (orders []ownedOrder, err error) {
	err = s.orders.WithContext(ctx).Table("orders").Where("sale_id = ? AND status = 'unpaid'", sale).Limit(limit).Find(&orders).Error
	for i := range orders {
		orders[i].token = s.Token(orders[i].Buyer)
	}
	return orders, err
}

// each is a load of one request for each order.
func (s *shop) each(orders []ownedOrder, connections int, ask func(ownedOrder) request) load {
	return load{url: s.URL, connections: connections, count: len(orders), request: func(i int) request { return ask(orders[i]) }}
}

func (s *shop) admin(method, path, body string) request {
	return request{method: method, path: "/v1/admin" + path, token: s.OperatorToken, body: body}
}

func get(path, token string) request {
	return request{method: http.MethodGet, path: path, token: token}
}

func (b *bench) life(ctx context.Context) error {
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		if err := s.fill(ctx, "life", b.scaled(lifeOrders)); err != nil {
			return err
		}
		orders, err := s.ordersOf(ctx, "life", -1)
		if err != nil {
			return err
		}
		paid, cancelled := orders[:len(orders)/2], orders[len(orders)/2:]
		step := func(label string, orders []ownedOrder, ask func(ownedOrder) request) measure {
			return measure{label, s.each(orders, operators, ask), http.StatusOK}
		}
		err = b.rates(ctx,
			step("read the sale", orders, func(ownedOrder) request { return get("/v1/sales/life", "") }),
			step("read a purchase", orders, func(o ownedOrder) request { return get("/v1/sales/life/purchases/"+o.ID, o.token) }),
			step("list own purchases", orders, func(o ownedOrder) request { return get("/v1/sales/life/purchases", o.token) }),
			step("read an order", orders, func(o ownedOrder) request { return get("/v1/orders/"+o.ID, o.token) }),
			step("list own orders", orders, func(o ownedOrder) request { return get("/v1/orders", o.token) }),
			step("pay", paid, s.payment),
			step("refund", paid, s.refund),
			step("cancel", cancelled, cancellation),
		)
		if err != nil {
			return err
		}
		return cmp.Or(s.audit(ctx, "life"), s.expiry(ctx))
	})
}

func (s *shop) expiry(ctx context.Context) error {
	count := s.bench.scaled(expiringOrders)
	if err := s.fill(ctx, "lapse", count); err != nil {
		return err
	}
	// No crowd buys so many in one instant, so the deadlines are set by hand.
	if err := s.orders.WithContext(ctx).Exec("UPDATE orders SET pay_by = NOW(3) WHERE sale_id = 'lapse'").Error; err != nil {
		return err
	}
	began := time.Now()
	if err := s.until(ctx, func(stats shopapi.Stats) bool { return stats.GateRemaining == int64(count) }, "lapse"); err != nil {
		return err
	}
	s.bench.row(whole(count)+" orders expire together", "back on sale in %s", short(time.Since(began)))
	return s.audit(ctx, "lapse")
}
