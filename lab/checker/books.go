// Package checker judges the promises from the rows of the stock database and the order database.
// It shares no code with the services or their audit, so that a mistake there cannot hide itself.
// The end-to-end tests, the experiments and the chaos run all use it.
package checker

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"
)

// A hold or an order in one of these states keeps its units from other buyers.
var (
	liveHolds  = []string{"frozen", "held", "sold"}
	liveOrders = []string{"pending", "unpaid", "paid"}
)

// Databases is the two databases to check.
type Databases struct{ Stock, Orders *gorm.DB }

// Sale is a sale's row in the stock database. Its Limit is the highest that it has had.
type Sale struct {
	ID                      string
	Total, Available, Limit int64
}

// Variant is the stock of one variant of a sale.
type Variant struct {
	Sale, ID         string
	Total, Available int64
}

// Claim says whose units a row is about.
type Claim struct {
	Sale, Buyer string
	Quantity    int
}

// Hold is the stock database's row for a purchase.
type Hold struct {
	ID string
	Claim
	// Refunded is the units that a sold hold has given up.
	Refunded               int
	Variant, State, Reason string
	GID                    string `gorm:"column:gid"`
}

// Order is the order database's row for a purchase.
type Order struct {
	ID string
	Claim
	Status, PaymentReference string
	GID                      string `gorm:"column:gid"`
	UnitPrice                int64
	Variant, AddressID       string
	RefundedAmount           int64
	RefundedQuantity         int
	Metadata                 []byte
	PayByMillis              int64
	// Owed is set until the stock service has heard of the order's latest change.
	Owed, WriteOff, EndedEarly bool
}

// Books is the rows of some sales. Holds and orders are by purchase id, and payments by reference.
type Books struct {
	Sales    map[string]*Sale
	Variants []Variant
	Holds    map[string]*Hold
	Orders   map[string]*Order
	Payments map[string]*Payment
	Refunds  []Refund
}

// Read returns every row of the sales. Each database is read in one snapshot.
func (d Databases) Read(ctx context.Context, sales ...string) (Books, error) {
	return d.read(ctx, sales, false)
}

// ReadLive is Read without the money, and without the holds and orders that keep no units.
func (d Databases) ReadLive(ctx context.Context, sales ...string) (Books, error) {
	return d.read(ctx, sales, true)
}

func (d Databases) read(ctx context.Context, sales []string, liveOnly bool) (b Books, err error) {
	snapshot := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	rowsOf := func(tx *gorm.DB, table, state string, live []string) *gorm.DB {
		if tx = tx.Table(table).Where("sale_id IN ?", sales); liveOnly {
			return tx.Where(state+" IN ?", live)
		}
		return tx
	}
	stockErr := d.Stock.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		return errors.Join(
			index(&b.Sales, func(s *Sale) string { return s.ID },
				tx.Table("sales").Select("id, total, available, GREATEST(per_buyer_limit, earlier_limit) AS `limit`").Where("id IN ?", sales)),
			tx.Table("variants").Select("sale_id AS sale, id, total, available").Where("sale_id IN ?", sales).Find(&b.Variants).Error,
			index(&b.Holds, func(h *Hold) string { return h.ID },
				rowsOf(tx, "holds", "state", liveHolds).Select("id, sale_id AS sale, buyer, quantity, refunded, variant, state, reason, gid")))
	}, snapshot)
	orderErr := d.Orders.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		err := index(&b.Orders, func(o *Order) string { return o.ID }, rowsOf(tx, "orders", "status", liveOrders).
			Select("id, sale_id AS sale, buyer, quantity, status, payment_reference, gid, unit_price, variant, address_id, metadata, "+
				"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', pay_by) DIV 1000 AS pay_by_millis, "+
				"refunded_amount, refunded_quantity, owed, write_off, (ended_at < pay_by) IS TRUE AS ended_early"))
		if err != nil || liveOnly {
			return err
		}
		moneyIn := func(table string) *gorm.DB {
			return tx.Table(table+" m").Select("m.*").Joins("JOIN orders o ON o.id = m.order_id").Where("o.sale_id IN ?", sales)
		}
		return errors.Join(index(&b.Payments, func(p *Payment) string { return p.Reference }, moneyIn("payments")), moneyIn("refunds").Find(&b.Refunds).Error)
	}, snapshot)
	return b, errors.Join(stockErr, orderErr)
}

// index fills a map with the rows of a query.
func index[Row any](byKey *map[string]*Row, key func(*Row) string, query *gorm.DB) error {
	var rows []*Row
	err := query.Find(&rows).Error
	*byKey = make(map[string]*Row, len(rows))
	for _, row := range rows {
		(*byKey)[key(row)] = row
	}
	return err
}

// Units is the units that the hold keeps from other buyers.
func (h *Hold) Units() int64 {
	if !slices.Contains(liveHolds, h.State) {
		return 0
	}
	return int64(h.Quantity - h.Refunded)
}

// Units is the units that count against the buyer's limit.
func (o *Order) Units() int64 {
	if !slices.Contains(liveOrders, o.Status) {
		return 0
	}
	return int64(o.Quantity - o.RefundedQuantity)
}

func (h *Hold) String() string {
	if h == nil {
		return "no hold"
	}
	return fmt.Sprintf("hold: %d of %s for %q, %s %s, gid %s", h.Quantity, h.Sale, h.Buyer, h.State, h.Reason, h.GID)
}

func (o *Order) String() string {
	if o == nil {
		return "no order"
	}
	return fmt.Sprintf("order: %d of %s for %q, %s %s, %d units and %d refunded, gid %s",
		o.Quantity, o.Sale, o.Buyer, o.Status, o.PaymentReference, o.RefundedQuantity, o.RefundedAmount, o.GID)
}
