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
	writtenOff, returned  int
	writeOff, undelivered bool
	history               string
}

var orderTable = table{name: "orders", changing: []string{
	"status", "pay_by", "paid_at", "ended_at", "payment_reference", "refunded_amount", "refunded_quantity",
	"written_off_quantity", "returned_quantity", "write_off", "owed", "history",
}}

func (o *order) changing() []any {
	return []any{
		string(o.Status), o.PayBy, timeOrNull(o.PaidAt), timeOrNull(o.EndedAt), o.PaymentReference, o.RefundedAmount, int64(o.RefundedQuantity),
		int64(o.writtenOff), int64(o.returned), o.writeOff, o.undelivered, o.history,
	}
}

// The branch inserts orders, and a change never does.
func (o *order) fixed() []any { return nil }

func (o *order) liveUnits() int {
	return orderapi.Line{Status: o.Status, Quantity: o.Quantity, RefundedQuantity: o.RefundedQuantity}.LiveUnits()
}

// fixedColumns are those that no step of an order's life changes.
const fixedColumns = "seq, id, sale_id, variant, sku, buyer, quantity, unit_price, currency, address_id, metadata, gid, created_at, pay_within"

// scan reads fixedColumns into the order, and the columns that follow them into rest.
func (o *order) scan(rows *sql.Rows, rest ...any) error {
	var metadata []byte
	err := rows.Scan(append([]any{&o.seq, &o.ID, &o.SaleID, &o.Variant, &o.SKU, &o.Buyer, &o.Quantity, &o.UnitPrice, &o.Currency,
		&o.AddressID, &metadata, &o.GID, &o.CreatedAt, &o.payWithin}, rest...)...)
	o.Amount = int64(o.Quantity) * o.UnitPrice
	if err != nil || len(metadata) == 0 {
		return err
	}
	return jsonx.Unmarshal(metadata, &o.Metadata)
}

// readOrders also returns the database's time, if it finds an order.
func readOrders(query *gorm.DB) (found []*order, now time.Time, err error) {
	const columns = fixedColumns + ", status, pay_by, paid_at, ended_at, payment_reference, refunded_amount, refunded_quantity, " +
		"written_off_quantity, returned_quantity, write_off, owed, history, NOW(3)"
	err = eachRow(query, columns, func(rows *sql.Rows) error {
		var history sql.RawBytes
		o := &order{}
		err := o.scan(rows, (*string)(&o.Status), &o.PayBy, &o.PaidAt, &o.EndedAt, &o.PaymentReference,
			&o.RefundedAmount, &o.RefundedQuantity, &o.writtenOff, &o.returned, &o.writeOff, &o.undelivered, &history, &now)
		o.history, found = string(history), append(found, o)
		return err
	})
	return found, now, err
}

func timeOrNull(t *time.Time) any {
	if t == nil {
		return nil
	}
	return *t
}
