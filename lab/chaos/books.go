package chaos

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// claim is whose units a row is about.
type claim struct {
	sale, buyer string
	quantity    int
}

type holdRow struct {
	claim
	state, reason, gid string
}

type orderRow struct {
	claim
	status, reference, gid string
	price                  int64
	writeOff, endedEarly   bool
}

type paymentRow struct {
	order, status, reason string
	amount                int64
}

// books is the rows of both databases. Holds and orders are by purchase id, payments by reference, restocks by key.
type books struct {
	totals   map[string]int64
	restocks map[string]int64
	holds    map[string]*holdRow
	orders   map[string]*orderRow
	payments map[string]*paymentRow
}

func newBooks() books {
	return books{map[string]int64{}, map[string]int64{}, map[string]*holdRow{}, map[string]*orderRow{}, map[string]*paymentRow{}}
}

func readBooks(ctx context.Context, stock, orders *gorm.DB) (books, error) {
	var (
		b       = newBooks()
		key     string
		units   int64
		hold    holdRow
		order   orderRow
		payment paymentRow
	)
	stock, orders = stock.WithContext(ctx), orders.WithContext(ctx)
	return b, errors.Join(
		eachRow(stock, "SELECT id, total FROM sales", func() { b.totals[key] = units }, &key, &units),
		eachRow(stock, "SELECT idempotency_key, units FROM restocks", func() { b.restocks[key] = units }, &key, &units),
		eachRow(stock, "SELECT id, sale_id, buyer, quantity, state, reason, gid FROM holds",
			func() { b.holds[key] = new(hold) },
			&key, &hold.sale, &hold.buyer, &hold.quantity, &hold.state, &hold.reason, &hold.gid),
		eachRow(orders, "SELECT id, sale_id, buyer, quantity, status, payment_reference, gid, unit_price, write_off, (ended_at < pay_by) IS TRUE FROM orders",
			func() { b.orders[key] = new(order) },
			&key, &order.sale, &order.buyer, &order.quantity, &order.status, &order.reference, &order.gid, &order.price, &order.writeOff, &order.endedEarly),
		eachRow(orders, "SELECT reference, order_id, amount, status, reason FROM payments",
			func() { b.payments[key] = new(payment) },
			&key, &payment.order, &payment.amount, &payment.status, &payment.reason),
	)
}

// eachRow scans each row of a query into fields, and calls keep.
func eachRow(db *gorm.DB, query string, keep func(), fields ...any) error {
	rows, err := db.Raw(query).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		keep()
	}
	return rows.Err()
}

func (h *holdRow) String() string {
	if h == nil {
		return "no hold"
	}
	return fmt.Sprintf("hold: %d of %s for %s, %s %s, gid %s", h.quantity, h.sale, h.buyer, h.state, h.reason, h.gid)
}

func (o *orderRow) String() string {
	if o == nil {
		return "no order"
	}
	return fmt.Sprintf("order: %d of %s for %s, %s %s, gid %s", o.quantity, o.sale, o.buyer, o.status, o.reference, o.gid)
}

func (p *paymentRow) String() string {
	if p == nil {
		return "no payment"
	}
	return fmt.Sprintf("payment: %d for %s, %s %s", p.amount, p.order, p.status, p.reason)
}
