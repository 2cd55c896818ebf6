package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

const maxTotal = 1_000_000_000_000

type restock struct {
	SaleID         string
	IdempotencyKey string
	Units          int64
	CreatedAt      time.Time
}

// change runs apply on the locked sale row, and leaves the new version owed to the gate.
func (s *Store) change(ctx context.Context, id string, apply func(tx *gorm.DB, sale *stockapi.Sale) error) (stockapi.Sale, error) {
	var row saleRow
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) (err error) {
		if row, err = findSale(tx.Clauses(forUpdate), id); err != nil {
			return err
		}
		if err := apply(tx, &row.Sale); err != nil {
			return err
		}
		row.Version++
		row.Owed = true
		return tx.Select("*").Updates(&row).Error
	})
	return row.Sale, err
}

// EditSale changes a sale's terms. Purchases that are already admitted keep theirs.
func (s *Store) EditSale(ctx context.Context, edit stockapi.Edit) (stockapi.Sale, error) {
	return s.change(ctx, edit.Sale, func(_ *gorm.DB, sale *stockapi.Sale) error {
		movesWindow := edit.StartsAt != nil || edit.EndsAt != nil || edit.NoEnd
		if sale.Closed && (movesWindow || edit.Paused != nil) {
			return errClosed(sale.ID)
		}
		setIfGiven(&sale.Name, edit.Name)
		setIfGiven(&sale.Price, edit.Price)
		setIfGiven(&sale.StartsAt, edit.StartsAt)
		setIfGiven(&sale.Paused, edit.Paused)
		if edit.EndsAt != nil || edit.NoEnd {
			sale.EndsAt = edit.EndsAt
		}
		if now := time.Now(); edit.Close && !sale.EndedBefore(now) {
			sale.EndsAt = &now
		}
		sale.Closed = sale.Closed || edit.Close
		normalizeWindow(sale)
		if movesWindow {
			return checkWindow(*sale)
		}
		return nil
	})
}

func setIfGiven[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func errClosed(sale string) error {
	return problem.New(problem.Ended, "sale %q is closed for good", sale)
}

// Restock adds or withdraws units, once for each key.
func (s *Store) Restock(ctx context.Context, request stockapi.Restocking) (stockapi.Sale, error) {
	return s.change(ctx, request.Sale, func(tx *gorm.DB, sale *stockapi.Sale) error {
		var earlier []restock
		if err := tx.Where("sale_id = ? AND idempotency_key = ?", request.Sale, request.Key).Find(&earlier).Error; err != nil {
			return err
		}
		free := max(min(sale.Available, request.Free), 0)
		switch {
		case len(earlier) > 0 && earlier[0].Units != request.Units:
			return problem.New(problem.KeyReused, "this idempotency key was used for a restock of %d units", earlier[0].Units)
		case len(earlier) > 0:
			return nil
		case request.Units > 0 && sale.Closed:
			return errClosed(sale.ID)
		case request.Units > maxTotal-sale.Total:
			return problem.New(problem.Invalid, "units: a sale holds at most %d", int64(maxTotal))
		case request.Units < -free:
			return problem.New(problem.NotEnoughStock, "only %d units are left to withdraw", free)
		}
		sale.Total += request.Units
		sale.Available += request.Units
		return tx.Create(&restock{SaleID: request.Sale, IdempotencyKey: request.Key, Units: request.Units}).Error
	})
}
