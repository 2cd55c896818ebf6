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
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

const maxOwedSales = 200

var forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

type saleRow struct {
	stockapi.Sale
	Owed         bool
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
func (s *Store) CreateSale(ctx context.Context, sale stockapi.Sale) (stockapi.Created, error) {
	db := s.db.WithContext(ctx)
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
		sale.Available, sale.Version = sale.Total, 1
		err = db.Create(&saleRow{Sale: sale, Owed: true, FirstRequest: request[:]}).Error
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

// OwedSales lists sales with a change that the gate may not have heard of.
func (s *Store) OwedSales(ctx context.Context, _ rpc.None) (sales []stockapi.Sale, err error) {
	err = s.db.WithContext(ctx).Where("owed = TRUE").Limit(maxOwedSales).Find(&sales).Error
	return sales, err
}

// ClearSale removes the owed mark, unless the sale has changed again.
func (s *Store) ClearSale(ctx context.Context, delivered stockapi.Version) (rpc.None, error) {
	return rpc.None{}, s.db.WithContext(ctx).Model(&saleRow{}).
		Where("id = ? AND version = ?", delivered.Sale, delivered.Version).Update("owed", false).Error
}
