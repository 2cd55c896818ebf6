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
	// SecretSeed never leaves this service before the draw.
	SecretSeed string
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
		return saleRow{}, cmp.Or[error](err, errNoSale(id))
	}
	return rows[0], nil
}

func errNoSale(id string) *problem.Error {
	return problem.New(problem.NotFound, "there is no sale %q", id)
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
		if err := cmp.Or(checkWindow(sale), checkEarlyAccess(sale)); err != nil {
			return stockapi.Created{}, err
		}
		// Versions start at the time, so that they go on rising if a sale is deleted and its id used again.
		sale.Version = time.Now().UnixMilli()
		fillStock(&sale)
		row = saleRow{Sale: sale, Undelivered: true, FirstRequest: request[:], HasVariants: len(sale.Variants) > 0}
		commitToSeed(&row)
		err = sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
			if err := tx.Create(&row).Error; err != nil {
				return err
			}
			if err := replaceVariants(tx, sale.ID, nil, sale.Variants); err != nil {
				return err
			}
			return noteChange(tx, stockapi.SaleCreated, row.Sale, creation.By)
		})
		if !sqldb.IsDuplicate(err) {
			return stockapi.Created{Sale: row.Sale, New: true}, err
		}
		row, err = s.readSale(ctx, sale.ID)
	}
	if err == nil && !bytes.Equal(row.FirstRequest, request[:]) {
		err = problem.New(problem.Conflict, "sale %q exists, and was created with other terms", sale.ID)
	}
	return stockapi.Created{Sale: row.Sale}, err
}

// GetSale reads a sale.
func (s *Store) GetSale(ctx context.Context, id string) (stockapi.Sale, error) {
	row, err := s.readSale(ctx, id)
	return row.Sale, err
}

// ListSales pages through all sales by id.
func (s *Store) ListSales(ctx context.Context, request page.Request) (page.List[stockapi.Sale], error) {
	return s.listSales(ctx, request, "id > ?")
}

// ListPublicSales leaves out the unlisted ones.
func (s *Store) ListPublicSales(ctx context.Context, request page.Request) (page.List[stockapi.Sale], error) {
	return s.listSales(ctx, request, "id > ? AND NOT unlisted")
}

func (s *Store) listSales(ctx context.Context, request page.Request, condition string) (page.List[stockapi.Sale], error) {
	var after string
	if err := request.Position(&after); err != nil {
		return page.List[stockapi.Sale]{}, err
	}
	sales, err := atOneMoment(ctx, s.db, func(tx *gorm.DB) ([]stockapi.Sale, error) {
		return findSales(tx, tx.Where(condition, after).Order("id").Limit(request.Size()+1))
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
