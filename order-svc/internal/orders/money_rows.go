package orders

import (
	"database/sql"

	"gorm.io/gorm"

	"seckill/order-svc/orderapi"
)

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
