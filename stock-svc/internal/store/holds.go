package store

import (
	"context"
	"database/sql"
	"math"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

const (
	live   = "state IN ('frozen', 'held', 'sold')"
	unsold = "state IN ('frozen', 'held')"
)

// oneMoment makes every read of a transaction see the same state.
var oneMoment = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}

// FindHolds returns those of the purchases that have a row.
func (s *Store) FindHolds(ctx context.Context, keys []stockapi.Key) ([]stockapi.Hold, error) {
	return findHolds(s.db.WithContext(ctx), keys, "")
}

// BuyerHolds lists a buyer's holds in a sale, newest first.
func (s *Store) BuyerHolds(ctx context.Context, query stockapi.BuyerQuery) (holds []stockapi.Hold, err error) {
	before := stockapi.Position{At: math.MaxInt64}
	if err := query.Page.Position(&before); err != nil {
		return nil, err
	}
	err = s.db.WithContext(ctx).
		Where("sale_id = ? AND buyer = ? AND (at, id) < (?, ?)", query.Sale, query.Buyer, before.At, before.ID).
		Order("at DESC, id DESC").Limit(query.Page.Size() + 1).Find(&holds).Error
	return holds, err
}

// CountOrdered counts the holds of a sale that have their order, or are about to get it.
func (s *Store) CountOrdered(ctx context.Context, sale string) (count int64, err error) {
	err = s.db.WithContext(ctx).Table("holds").Where("sale_id = ? AND state IN ('held', 'sold', 'released')", sale).Count(&count).Error
	return count, err
}

// Fail records refused purchases. A purchase that another transaction has written keeps its row.
// One of an earlier epoch gets none: the rebuilt gate would not know of it, and would decide its key afresh.
func (s *Store) Fail(ctx context.Context, failure stockapi.Failure) (rpc.None, error) {
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		sales, err := lockSales(tx, failure.Batch)
		if err != nil {
			return err
		}
		current := failure.Batch.Filter(func(lot *batch.Lot, _ *batch.Purchase) bool { return !isLost(lot, sales[lot.Terms.Sale]) })
		if len(current) == 0 {
			return nil
		}
		if err := indexFailed(tx, current); err != nil {
			return err
		}
		return insertHolds(tx, failure.GID, current, stockapi.Failed, failure.Reasons)
	})
}

// Snapshot sends a sale and then its holds, all as of one moment.
func (s *Store) Snapshot(ctx context.Context, query stockapi.SnapshotQuery, send func(stockapi.SnapshotRow) error) error {
	db := s.db.WithContext(ctx)
	if query.Epoch > 0 {
		// This waits for any Hold that has taken its units, and stops those that have not.
		if err := db.Table("sales").Where("id = ? AND epoch < ?", query.Sale, query.Epoch).Update("epoch", query.Epoch).Error; err != nil {
			return err
		}
	}
	return db.Transaction(func(tx *gorm.DB) error {
		row, err := findSale(tx, query.Sale)
		if err != nil {
			return err
		}
		if err := send(stockapi.SnapshotRow{Sale: &row.Sale}); err != nil {
			return err
		}
		return scanHolds(tx, "SELECT "+holdColumns+" FROM holds WHERE sale_id = ? ORDER BY buyer, id", []any{query.Sale},
			func(hold stockapi.Hold) error { return send(stockapi.SnapshotRow{Hold: hold}) })
	}, oneMoment)
}
