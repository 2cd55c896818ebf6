package store

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"seckill/stock-svc/stockapi"
)

// Mend corrects holds and recounts the sale in one step, so that no other buyer gets a unit in between.
func (s *Store) Mend(ctx context.Context, mending stockapi.Mending) (stockapi.Sale, error) {
	return s.change(ctx, mending.Sale, stockapi.SaleRepaired, mending.By, func(tx *gorm.DB, sale *stockapi.Sale) error {
		// Whatever takes or returns units writes the sale's row before it commits. We have that row's
		// lock, so the committed holds are just those that the row must account for.
		var taken int64
		err := tx.Table("holds").Select("COALESCE(SUM(quantity - refunded), 0)").Where("sale_id = ? AND "+live, sale.ID).Scan(&taken).Error
		if err != nil {
			return fmt.Errorf("count the holds of %s: %w", sale.ID, err)
		}
		sale.Available = sale.Total - taken
		err = correct(tx, sale, mending.Corrections)
		sale.Available = max(sale.Available, 0)
		return err
	})
}

func correct(tx *gorm.DB, sale *stockapi.Sale, corrections []stockapi.Correction) error {
	keys := make([]stockapi.Key, len(corrections))
	for i, correction := range corrections {
		keys[i] = correction.Key
	}
	holds, err := findHolds(tx, keys, "FOR UPDATE")
	if err != nil {
		return err
	}
	current := make(map[stockapi.Key]stockapi.Hold, len(holds))
	for _, hold := range holds {
		current[hold.Key] = hold
	}
	var removed []stockapi.Key
	var written []stockapi.Hold
	for _, c := range corrections {
		if current[c.Key] != c.From || c.Takes() > max(sale.Available, 0) {
			continue
		}
		sale.Available -= c.Takes()
		writtenOff := min(int64(c.WriteOff), max(sale.Available, 0))
		sale.Total, sale.Available = sale.Total-writtenOff, sale.Available-writtenOff
		if c.From.State != "" {
			removed = append(removed, c.Key)
		}
		if c.To.State != "" {
			written = append(written, c.To)
		}
	}
	if err := deleteHolds(tx, removed); err != nil || len(written) == 0 {
		return err
	}
	return tx.Create(&written).Error
}

// LiveUnits sums the live holds of some buyers.
func (s *Store) LiveUnits(ctx context.Context, of stockapi.Buyers) (map[string]int, error) {
	var sums []struct {
		Buyer string
		Units int
	}
	err := s.db.WithContext(ctx).Table("holds FORCE INDEX (PRIMARY)").Select("buyer, SUM(quantity - refunded) AS units").
		Where("sale_id = ? AND buyer IN ? AND "+live, of.Sale, of.Buyers).Group("buyer").Scan(&sums).Error
	units := make(map[string]int, len(sums))
	for _, sum := range sums {
		units[sum.Buyer] = sum.Units
	}
	return units, err
}
