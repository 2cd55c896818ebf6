package store

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"seckill/stock-svc/stockapi"
)

// LiveUnits sums the live holds of some buyers.
func (s *Store) LiveUnits(ctx context.Context, of stockapi.Buyers) (map[string]int, error) {
	var sums []struct {
		Buyer string
		Units int
	}
	err := s.db.WithContext(ctx).Table("holds FORCE INDEX (PRIMARY)").Select("buyer, SUM(quantity) AS units").
		Where("sale_id = ? AND buyer IN ? AND "+live, of.Sale, of.Buyers).Group("buyer").Scan(&sums).Error
	units := make(map[string]int, len(sums))
	for _, sum := range sums {
		units[sum.Buyer] = sum.Units
	}
	return units, err
}

// Mend corrects holds and recounts the sale in one step, so that no other buyer gets a unit in between.
func (s *Store) Mend(ctx context.Context, mending stockapi.Mending) (mended stockapi.Mended, err error) {
	mended.Sale, err = s.change(ctx, mending.Sale, func(tx *gorm.DB, sale *stockapi.Sale) (err error) {
		// Whatever takes or returns units writes the sale's row before it commits. We have that row's
		// lock, so the committed holds are just those that the row must account for.
		var taken int64
		err = tx.Raw("SELECT COALESCE(SUM(quantity), 0) FROM holds WHERE sale_id = ? AND "+live, sale.ID).Scan(&taken).Error
		if err != nil {
			return fmt.Errorf("count the holds of %s: %w", sale.ID, err)
		}
		sale.Available = sale.Total - taken
		mended.Returned, err = correct(tx, sale, mending.Corrections)
		sale.Available = max(sale.Available, 0)
		return err
	})
	return mended, err
}

func correct(tx *gorm.DB, sale *stockapi.Sale, corrections []stockapi.Correction) (returned []stockapi.Key, _ error) {
	keys := make([]stockapi.Key, len(corrections))
	for i, correction := range corrections {
		keys[i] = correction.Key
	}
	holds, err := findHolds(tx, keys, "FOR UPDATE")
	if err != nil {
		return nil, err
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
		if c.WriteOff {
			units := min(int64(c.To.Quantity), max(sale.Available, 0))
			sale.Total, sale.Available = sale.Total-units, sale.Available-units
		}
		if c.From.State != "" {
			removed = append(removed, c.Key)
		}
		if c.To.State != "" {
			written = append(written, c.To)
		}
		if c.From.State.Live() && !c.To.State.Live() {
			returned = append(returned, c.Key)
		}
	}
	if err := deleteHolds(tx, removed); err != nil || len(written) == 0 {
		return returned, err
	}
	return returned, tx.Create(&written).Error
}
