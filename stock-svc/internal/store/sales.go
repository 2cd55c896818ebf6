package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

var forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

type saleRow struct {
	stockapi.Sale
	// Undelivered is set while the gate may not have this version.
	Undelivered  bool `gorm:"column:owed"`
	FirstRequest []byte
}

func (saleRow) TableName() string { return "sales" }

func findSale(db *gorm.DB, id string) (row saleRow, err error) {
	err = db.Where("id = ?", id).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return row, problem.New(problem.NotFound, "there is no sale %q", id)
	}
	return row, err
}

// CreateSale compares a repeat with the first request, not with the row, which edits may have changed.
func (s *Store) CreateSale(ctx context.Context, creation stockapi.Creation) (stockapi.Created, error) {
	db, sale := s.db.WithContext(ctx), creation.Sale
	normalizeWindow(&sale)
	request := sha256.Sum256(jsonx.Marshal(sale))
	row, err := findSale(db, sale.ID)
	if problem.Is(err, problem.NotFound) {
		if sale.StartsAt.IsZero() {
			sale.StartsAt = time.Now().UTC().Truncate(time.Second)
		}
		if err := checkWindow(sale); err != nil {
			return stockapi.Created{}, err
		}
		// Versions start at the time, so that they go on rising if a sale is deleted and its id used again.
		sale.Available, sale.Version = sale.Total, time.Now().UnixMilli()
		err = sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
			if err := tx.Create(&saleRow{Sale: sale, Undelivered: true, FirstRequest: request[:]}).Error; err != nil {
				return err
			}
			return noteChange(tx, stockapi.SaleCreated, sale, creation.By)
		})
		if !sqldb.IsDuplicate(err) {
			return stockapi.Created{Sale: sale, New: true}, err
		}
		row, err = findSale(db, sale.ID)
	}
	if err == nil && !bytes.Equal(row.FirstRequest, request[:]) {
		err = problem.New(problem.Conflict, "sale %q exists, and was created with other terms", sale.ID)
	}
	return stockapi.Created{Sale: row.Sale}, err
}

// normalizeWindow gives the times the zone and precision that the database will.
func normalizeWindow(sale *stockapi.Sale) {
	sale.StartsAt = sale.StartsAt.UTC().Truncate(time.Millisecond)
	if sale.EndsAt != nil {
		sale.EndsAt = new(sale.EndsAt.UTC().Truncate(time.Millisecond))
	}
}

func checkWindow(sale stockapi.Sale) error {
	if sale.EndsAt != nil && !sale.EndsAt.After(sale.StartsAt) {
		return problem.New(problem.Invalid, "ends_at: %s is not after starts_at, %s",
			sale.EndsAt.Format(time.RFC3339), sale.StartsAt.Format(time.RFC3339))
	}
	return nil
}

// GetSale reads a sale.
func (s *Store) GetSale(ctx context.Context, id string) (stockapi.Sale, error) {
	row, err := findSale(s.db.WithContext(ctx), id)
	return row.Sale, err
}

// ListSales pages through the sales by id.
func (s *Store) ListSales(ctx context.Context, request page.Request) (page.List[stockapi.Sale], error) {
	var after string
	if err := request.Position(&after); err != nil {
		return page.List[stockapi.Sale]{}, err
	}
	var sales []stockapi.Sale
	err := s.db.WithContext(ctx).Where("id > ?", after).Order("id").Limit(request.Size() + 1).Find(&sales).Error
	return page.Of(request, sales, func(sale stockapi.Sale) any { return sale.ID }), err
}

// ReadBalance reads sales, and holds as of the same moment.
func (s *Store) ReadBalance(ctx context.Context, query stockapi.BalanceQuery) (balance stockapi.Balance, err error) {
	var sales []stockapi.Sale
	read := func(tx *gorm.DB) (err error) {
		if balance.Holds, err = findHolds(tx, query.Keys, ""); err != nil {
			return err
		}
		return tx.Where("id IN ?", query.Sales).Find(&sales).Error
	}
	if db := s.db.WithContext(ctx); len(query.Keys) == 0 {
		err = read(db)
	} else {
		err = db.Transaction(read, oneMoment)
	}
	balance.Sales = make(map[string]stockapi.Sale, len(sales))
	for _, sale := range sales {
		balance.Sales[sale.ID] = sale
	}
	return balance, err
}

// WithUnsoldHolds picks the sales in which a transaction may be half done.
func (s *Store) WithUnsoldHolds(ctx context.Context, ids []string) (picked []string, err error) {
	firstUnsold := s.db.Table("holds").Select("1").Where("sale_id = sales.id AND " + unsold).Limit(1)
	err = s.db.WithContext(ctx).Table("sales").Where("id IN ? AND (?) = 1", ids, firstUnsold).Pluck("id", &picked).Error
	return picked, err
}
