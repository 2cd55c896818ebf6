package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

const maxTotal = 1_000_000_000_000

type restock struct {
	SaleID         string
	IdempotencyKey string
	Variant        string
	Units          int64
	CreatedAt      time.Time
}

// Restock adds or withdraws units, once for each key.
func (s *Store) Restock(ctx context.Context, request stockapi.Restocking) (stockapi.Sale, error) {
	return s.change(ctx, request.Sale, stockapi.SaleRestocked, request.By, func(tx *gorm.DB, row *saleRow) error {
		sale := &row.Sale
		var earlier []restock
		if err := tx.Where("sale_id = ? AND idempotency_key = ?", request.Sale, request.Key).Find(&earlier).Error; err != nil {
			return err
		}
		offers := sale.Offers()
		offer := byID(offers)[request.Variant]
		if offer == nil {
			return stockapi.ErrVariant(*sale, request.Variant)
		}
		free := max(min(offer.Available, request.Free), 0)
		switch {
		case len(earlier) > 0 && earlier[0].Variant != request.Variant:
			return problem.New(problem.KeyReused, "this idempotency key was used for a restock of the variant %q", earlier[0].Variant)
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
		offer.Total += request.Units
		offer.Available += request.Units
		setOffers(sale, offers)
		return tx.Create(&restock{SaleID: request.Sale, IdempotencyKey: request.Key, Variant: request.Variant, Units: request.Units}).Error
	})
}
