package store

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"seckill/internal/draw"
	"seckill/internal/rpc"
	"seckill/stock-svc/stockapi"
)

//go:embed sql/count_waiting.sql
var countWaitingSQL string

// maxDrawTime lets the count of a very large draw outlast the call that began it, which would else begin it again for ever.
const maxDrawTime = time.Minute

// commitToSeed gives a sale that has become a draw its seed, and takes that from one that is a draw no longer.
func commitToSeed(row *saleRow) {
	switch {
	case row.DrawAt == nil:
		row.SecretSeed, row.Commitment = "", ""
	case row.SecretSeed == "":
		row.SecretSeed = draw.NewSeed()
		row.Commitment = draw.Commitment(row.SecretSeed)
	}
}

// DueDraws lists the sales that must be drawn, have offers out, or have units for a waiting entry.
func (s *Store) DueDraws(ctx context.Context, _ rpc.None) (due []string, _ error) {
	db, now := s.db.WithContext(ctx), time.Now()
	// This reads no snapshot, since a sale that is named in error or missed is put right by the next call.
	mayHaveWork := "seed = '' OR (smallest_waiting IS NOT NULL AND available > 0 AND NOT closed AND (ends_at IS NULL OR ends_at > @now)) OR id IN (SELECT sale_id FROM offers)"
	sales, err := findSales(db, db.Where("draw_at <= @now AND ("+mayHaveWork+")", map[string]any{"now": now}))
	if err != nil || len(sales) == 0 {
		return nil, err
	}
	err = db.Table("offers").Distinct().Pluck("sale_id", &due).Error
	for _, sale := range sales {
		if (!sale.Drawn() || len(freeForEntries(sale, now)) > 0) && !slices.Contains(due, sale.ID) {
			due = append(due, sale.ID)
		}
	}
	return due, err
}

// freeForEntries returns the available units of the variants that a waiting entry fits into, if the sale is selling.
func freeForEntries(sale stockapi.Sale, now time.Time) map[string]int64 {
	free := map[string]int64{}
	for _, offer := range sale.Offers() {
		smallest := int64(sale.SmallestWaiting[offer.ID])
		if smallest > 0 && smallest <= offer.Available && !sale.Paused && !sale.Closed && !sale.EndedBefore(now) {
			free[offer.ID] = offer.Available
		}
	}
	return free
}

// AdvanceDraw does all its work under the sale's row lock, so any number of callers make the same offers.
func (s *Store) AdvanceDraw(ctx context.Context, progress stockapi.Progress) (offers stockapi.Offers, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxDrawTime)
	defer cancel()
	offers.Sale, err = s.change(ctx, progress.Sale, unannounced, stockapi.Author{}, func(tx *gorm.DB, row *saleRow) (err error) {
		if row.DrawAt == nil || !row.Drawn() && time.Now().Before(*row.DrawAt) {
			return nil
		}
		if !row.Drawn() {
			if err := makeDraw(tx, row); err != nil {
				return fmt.Errorf("draw %s: %w", row.ID, err)
			}
		}
		if err := endEntries(tx, &row.Sale, progress.Won, draw.Won); err != nil {
			return err
		}
		if err := endEntries(tx, &row.Sale, progress.Lost, draw.Lost); err != nil {
			return err
		}
		offers.Entries, err = offerUnits(tx, row.Sale)
		return err
	})
	return offers, err
}

// makeDraw closes the entries and shows the seed, in one commit.
func makeDraw(tx *gorm.DB, row *saleRow) error {
	row.Seed = row.SecretSeed
	if err := tx.Exec(countWaitingSQL, map[string]any{"sale": row.ID}).Error; err != nil {
		return err
	}
	return findSmallestWaiting(tx, &row.Sale)
}
