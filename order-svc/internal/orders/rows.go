package orders

import (
	"database/sql"
	"time"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
)

// Rows are scanned by hand, because GORM's reflection would cost more for each row than MySQL does.
func eachRow(query *gorm.DB, columns string, scan func(*sql.Rows) error) error {
	rows, err := query.Select(columns).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// order is a row of the orders table.
type order struct {
	stored
	orderapi.Order
	payWithin             int
	writtenOff            int
	writeOff, undelivered bool
	history               string
}

var orderTable = table{name: "orders", changing: []string{
	"status", "pay_by", "paid_at", "ended_at", "payment_reference", "refunded_amount", "refunded_quantity",
	"written_off_quantity", "write_off", "owed", "history",
}}

func (o *order) changing() []any {
	return []any{
		string(o.Status), o.PayBy, timeOrNull(o.PaidAt), timeOrNull(o.EndedAt), o.PaymentReference, o.RefundedAmount, int64(o.RefundedQuantity),
		int64(o.writtenOff), o.writeOff, o.undelivered, o.history,
	}
}

// The branch inserts orders, and a change never does.
func (o *order) fixed() []any { return nil }

func (o *order) liveUnits() int {
	return orderapi.Line{Status: o.Status, Quantity: o.Quantity, RefundedQuantity: o.RefundedQuantity}.LiveUnits()
}

// readOrders also returns the database's time, if it finds an order.
func readOrders(query *gorm.DB) (found []*order, now time.Time, err error) {
	const columns = "seq, id, sale_id, variant, sku, buyer, quantity, unit_price, currency, address_id, metadata, gid, created_at, pay_within, " +
		"status, pay_by, paid_at, ended_at, payment_reference, refunded_amount, refunded_quantity, written_off_quantity, write_off, owed, history, NOW(3)"
	err = eachRow(query, columns, func(rows *sql.Rows) error {
		var metadata, history sql.RawBytes
		o := &order{}
		err := rows.Scan(&o.seq, &o.ID, &o.SaleID, &o.Variant, &o.SKU, &o.Buyer, &o.Quantity, &o.UnitPrice, &o.Currency, &o.AddressID, &metadata,
			&o.GID, &o.CreatedAt, &o.payWithin, (*string)(&o.Status), &o.PayBy, &o.PaidAt, &o.EndedAt, &o.PaymentReference,
			&o.RefundedAmount, &o.RefundedQuantity, &o.writtenOff, &o.writeOff, &o.undelivered, &history, &now)
		if err == nil && len(metadata) > 0 {
			err = jsonx.Unmarshal(metadata, &o.Metadata)
		}
		o.Amount, o.history = int64(o.Quantity)*o.UnitPrice, string(history)
		found = append(found, o)
		return err
	})
	return found, now, err
}

// payment is a row of the payments table. One without a reason was applied to its order.
type payment struct {
	stored
	orderapi.Payment
	cause orderapi.Cause
}

var paymentTable = table{
	name:     "payments",
	fixed:    []string{"reference", "order_id", "amount", "created_at", "actor", "actor_reason"},
	changing: []string{"status", "reason", "currency", "refunded_amount", "refunded_at", "refunded_by"},
}

func (p *payment) fixed() []any {
	return []any{p.Reference, p.OrderID, p.Amount, p.CreatedAt, p.cause.Actor, p.cause.Reason}
}

func (p *payment) changing() []any {
	return []any{string(p.Status), p.Reason, p.Currency, p.RefundedAmount, timeOrNull(p.RefundedAt), p.RefundedBy}
}

func readPayments(query *gorm.DB) (found []*payment, err error) {
	// Version 0.1 stored no currency with a payment.
	const columns = "seq, reference, order_id, amount, created_at, actor, actor_reason, status, reason, refunded_amount, refunded_at, refunded_by, " +
		"IF(currency = '', COALESCE((SELECT orders.currency FROM orders WHERE orders.id = payments.order_id), ''), currency)"
	err = eachRow(query, columns, func(rows *sql.Rows) error {
		p := &payment{}
		found = append(found, p)
		return rows.Scan(&p.seq, &p.Reference, &p.OrderID, &p.Amount, &p.CreatedAt, &p.cause.Actor, &p.cause.Reason,
			(*string)(&p.Status), &p.Reason, &p.RefundedAmount, &p.RefundedAt, &p.RefundedBy, &p.Currency)
	})
	return found, err
}

// refund is a row of the refunds table.
type refund struct {
	stored
	orderapi.RefundRecord
	orderID  string
	released int
	cause    orderapi.Cause
}

var refundTable = table{
	name:     "refunds",
	fixed:    []string{"reference", "order_id", "amount", "quantity", "restock", "created_at", "actor", "actor_reason"},
	changing: []string{"status", "payment_reference", "released"},
}

func (r *refund) fixed() []any {
	reference := sql.NullString{String: r.Reference, Valid: r.Reference != ""}
	return []any{reference, r.orderID, r.Amount, int64(r.Quantity), r.Restock, r.CreatedAt, r.cause.Actor, r.cause.Reason}
}

func (r *refund) changing() []any { return []any{string(r.Status), r.Payment, int64(r.released)} }

func readRefunds(query *gorm.DB) (found []*refund, err error) {
	const columns = "seq, COALESCE(reference, ''), order_id, amount, quantity, restock, created_at, actor, actor_reason, status, payment_reference, released"
	err = eachRow(query, columns, func(rows *sql.Rows) error {
		r := &refund{}
		found = append(found, r)
		return rows.Scan(&r.seq, &r.Reference, &r.orderID, &r.Amount, &r.Quantity, &r.Restock, &r.CreatedAt, &r.cause.Actor, &r.cause.Reason,
			(*string)(&r.Status), &r.Payment, &r.released)
	})
	return found, err
}

func timeOrNull(t *time.Time) any {
	if t == nil {
		return nil
	}
	return *t
}
