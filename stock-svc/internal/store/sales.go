package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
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
	HasVariants  bool
}

func (saleRow) TableName() string { return "sales" }

// findRows reads the sales that query selects. tx must lock them, or read as of one moment.
func findRows(tx, query *gorm.DB) (rows []saleRow, _ error) {
	if err := query.Find(&rows).Error; err != nil {
		return nil, err
	}
	return rows, loadVariants(tx, rows)
}

// findSales is findRows for callers who need only what goes on the wire.
func findSales(tx, query *gorm.DB) ([]stockapi.Sale, error) {
	rows, err := findRows(tx, query)
	sales := make([]stockapi.Sale, len(rows))
	for i, row := range rows {
		sales[i] = row.Sale
	}
	return sales, err
}

func findSale(tx *gorm.DB, id string, clauses ...clause.Expression) (saleRow, error) {
	rows, err := findRows(tx, tx.Clauses(clauses...).Where("id = ?", id))
	if err != nil || len(rows) == 0 {
		return saleRow{}, cmp.Or[error](err, problem.New(problem.NotFound, "there is no sale %q", id))
	}
	return rows[0], nil
}

// atOneMoment runs reads that all see the same state, such as those of sales and their variants.
func atOneMoment[T any](ctx context.Context, db *gorm.DB, read func(tx *gorm.DB) (T, error)) (result T, err error) {
	err = db.WithContext(ctx).Transaction(func(tx *gorm.DB) (err error) {
		result, err = read(tx)
		return err
	}, oneMoment)
	return result, err
}

func (s *Store) readSale(ctx context.Context, id string) (saleRow, error) {
	return atOneMoment(ctx, s.db, func(tx *gorm.DB) (saleRow, error) { return findSale(tx, id) })
}

// CreateSale compares a repeat with the first request, not with the row, which edits may have changed.
func (s *Store) CreateSale(ctx context.Context, creation stockapi.Creation) (stockapi.Created, error) {
	sale := creation.Sale
	normalizeWindow(&sale)
	request := sha256.Sum256(jsonx.Marshal(sale))
	row, err := s.readSale(ctx, sale.ID)
	if problem.Is(err, problem.NotFound) {
		if sale.StartsAt.IsZero() {
			sale.StartsAt = time.Now().UTC().Truncate(time.Second)
		}
		if err := checkWindow(sale); err != nil {
			return stockapi.Created{}, err
		}
		// Versions start at the time, so that they go on rising if a sale is deleted and its id used again.
		sale.Version = time.Now().UnixMilli()
		fillStock(&sale)
		err = sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
			row := saleRow{Sale: sale, Undelivered: true, FirstRequest: request[:], HasVariants: len(sale.Variants) > 0}
			if err := tx.Create(&row).Error; err != nil {
				return err
			}
			if err := replaceVariants(tx, sale.ID, nil, sale.Variants); err != nil {
				return err
			}
			return noteChange(tx, stockapi.SaleCreated, sale, creation.By)
		})
		if !sqldb.IsDuplicate(err) {
			return stockapi.Created{Sale: sale, New: true}, err
		}
		row, err = s.readSale(ctx, sale.ID)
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
	row, err := s.readSale(ctx, id)
	return row.Sale, err
}

// ListSales pages through the sales by id.
func (s *Store) ListSales(ctx context.Context, request page.Request) (page.List[stockapi.Sale], error) {
	var after string
	if err := request.Position(&after); err != nil {
		return page.List[stockapi.Sale]{}, err
	}
	sales, err := atOneMoment(ctx, s.db, func(tx *gorm.DB) ([]stockapi.Sale, error) {
		return findSales(tx, tx.Where("id > ?", after).Order("id").Limit(request.Size()+1))
	})
	return page.Of(request, sales, func(sale stockapi.Sale) any { return sale.ID }), err
}

// ReadBalance reads sales, and holds as of the same moment.
func (s *Store) ReadBalance(ctx context.Context, query stockapi.BalanceQuery) (balance stockapi.Balance, err error) {
	sales, err := atOneMoment(ctx, s.db, func(tx *gorm.DB) (_ []stockapi.Sale, err error) {
		if balance.Holds, err = findHolds(tx, query.Keys, ""); err != nil {
			return nil, err
		}
		return findSales(tx, tx.Where("id IN ?", query.Sales))
	})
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
