// Package orders is the order database: the branch that writes orders, each step of an order's life,
// payments and refunds, and the outbox that carries those steps to the stock database.
//
// Every step goes the same way. A change (change.go) locks some orders and reads each into an account, with its
// payments and refunds. Plain Go decides (payment.go, refund.go, life.go). The change then saves what differs,
// together with its events. Requests that wait together share one change (requests.go).
package orders

import (
	"context"
	"database/sql"
	"embed"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/group"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

//go:embed migrations
var migrations embed.FS

var (
	forUpdate   = clause.Locking{Strength: clause.LockingStrengthUpdate}
	skipLocked  = clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked}
	oneSnapshot = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}

	errNoOrder = problem.New(problem.NotFound, "no such order")
)

// Store answers the calls of orderapi.
type Store struct {
	db  *gorm.DB
	log *events.Log
	// Payments have a queue of their own. The other steps write buyers' counts, which a slow batch may have locked.
	payments, steps *group.Queue[request, any]
}

// Open migrates db.
func Open(ctx context.Context, db *gorm.DB, log *events.Log) (*Store, error) {
	s := &Store{db: db, log: log}
	s.payments, s.steps = s.newQueue(), s.newQueue()
	return s, sqldb.Migrate(ctx, db, migrations, "order_migrations")
}

// ordersBy names the index for a statement. A table that grows from nothing to a million rows
// in a minute outruns its statistics, and a scan in a locking statement would stall every batch.
func ordersBy(db *gorm.DB, index string) *gorm.DB { return tableBy(db, "orders", index) }

// hasStatus is the condition with which an index finds the orders that buyers see in a status. The indexes go
// by the column filed_as, in which a pending order counts as unpaid.
func hasStatus(status orderapi.Status) clause.Expr {
	if status == orderapi.Unpaid {
		return gorm.Expr("filed_as = ? AND status = ?", status, status)
	}
	return gorm.Expr("filed_as = ?", status)
}

func tableBy(db *gorm.DB, table, index string) *gorm.DB {
	return db.Table(table + " FORCE INDEX (" + index + ")")
}

// SaleTakings sums a sale's payments and refunds.
func (s *Store) SaleTakings(ctx context.Context, sale string) (sums orderapi.Takings, err error) {
	const largest = "9223372036854775807"
	err = s.db.WithContext(ctx).Table("takings").Where("sale_id = ?", sale).Select(
		"LEAST(COALESCE(SUM(paid_amount), 0), " + largest + ") AS paid_amount, " +
			"LEAST(COALESCE(SUM(refunded_amount), 0), " + largest + ") AS refunded_amount").Scan(&sums).Error
	return sums, err
}
