package store

import (
	"context"
	"math"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/stock-svc/stockapi"
)

// failedPurchase has no buyer, so that an erasure need not touch it.
type failedPurchase struct{ ID, SaleID string }

func indexFailed(tx *gorm.DB, purchases batch.Batch) error {
	var rows []failedPurchase
	for lot, purchase := range purchases.All() {
		rows = append(rows, failedPurchase{purchase.ID, lot.Terms.Sale})
	}
	return tx.Clauses(clause.Insert{Modifier: "IGNORE"}).Create(rows).Error
}

// ListFailed finds failed holds without knowing their sale, which their key starts with.
// For a buyer it looks in each sale. For an id it reads the one sale in which that purchase failed.
func (s *Store) ListFailed(ctx context.Context, query stockapi.FailedQuery) (page.List[stockapi.Hold], error) {
	before := stockapi.Position{At: math.MaxInt64}
	if err := query.Page.Position(&before); err != nil {
		return page.List[stockapi.Hold]{}, err
	}
	db := s.db.WithContext(ctx)
	if query.ID != "" {
		db = db.Table("failed_purchases STRAIGHT_JOIN holds FORCE INDEX (PRIMARY) ON holds.sale_id = failed_purchases.sale_id").
			Where("failed_purchases.id = ? AND holds.id = ?", query.ID, query.ID)
	} else {
		db = db.Table("sales STRAIGHT_JOIN holds FORCE INDEX (PRIMARY) ON holds.sale_id = sales.id").Where("holds.buyer = ?", query.Buyer)
	}
	var holds []stockapi.Hold
	err := db.Select("holds.*").Where("holds.state = ? AND (holds.at, holds.id) < (?, ?)", stockapi.Failed, before.At, before.ID).
		Order("holds.at DESC, holds.id DESC").Limit(query.Page.Size() + 1).Find(&holds).Error
	return page.Of(query.Page, holds, func(hold stockapi.Hold) any { return stockapi.Position{At: hold.At, ID: hold.ID} }), err
}
