// Package orders is the order database: the branch that writes orders, each step of an
// order's life, payments, and the outbox that carries those steps to the stock database.
package orders

import (
	"context"
	"embed"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

//go:embed migrations
var migrations embed.FS

var (
	// Deadlines go by the database's clock, which every instance shares.
	now       = gorm.Expr("NOW(3)")
	forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

	errNoOrder = problem.New(problem.NotFound, "no such order")
)

// Store answers the calls of orderapi.
type Store struct{ db *gorm.DB }

// Open migrates db.
func Open(ctx context.Context, db *gorm.DB) (*Store, error) {
	return &Store{db: db}, sqldb.Migrate(ctx, db, migrations, "order_migrations")
}

// ordersBy names the index for a statement. A table that grows from nothing to a million rows
// in a minute outruns its statistics, and a scan in a locking statement would stall every batch.
func ordersBy(db *gorm.DB, index string) *gorm.DB {
	return db.Table("orders FORCE INDEX (" + index + ")")
}

// order is a row of the orders table.
type order struct {
	Seq              int64
	ID               string
	SaleID           string
	Buyer            string
	Quantity         int
	UnitPrice        int64
	Currency         string
	AddressID        string
	Metadata         map[string]string `gorm:"serializer:json"`
	Status           orderapi.Status
	GID              string `gorm:"column:gid"`
	CreatedAt        time.Time
	PayBy            time.Time
	PaidAt           *time.Time
	EndedAt          *time.Time
	PaymentReference string
	WriteOff         bool
}

func (o order) amount() int64 { return int64(o.Quantity) * o.UnitPrice }

func (o order) wire() orderapi.Order {
	return orderapi.Order{
		ID: o.ID, SaleID: o.SaleID, Buyer: o.Buyer, Quantity: o.Quantity,
		UnitPrice: o.UnitPrice, Amount: o.amount(), Currency: o.Currency,
		AddressID: o.AddressID, Metadata: o.Metadata, Status: o.Status,
		PayBy: o.PayBy, CreatedAt: o.CreatedAt, PaidAt: o.PaidAt, EndedAt: o.EndedAt,
		PaymentReference: o.PaymentReference, GID: o.GID,
	}
}
