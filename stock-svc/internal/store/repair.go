package store

import (
	"cmp"
	"context"
	"fmt"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

// Mend corrects holds and recounts the sale in one step, so that no other buyer gets a unit in between.
func (s *Store) Mend(ctx context.Context, mending stockapi.Mending) (stockapi.Sale, error) {
	return s.change(ctx, mending.Sale, stockapi.SaleRepaired, mending.By, func(tx *gorm.DB, row *saleRow) error {
		sale := &row.Sale
		// Whatever takes or returns units writes the sale's row before it commits. We have that row's
		// lock, so the committed holds are just those that the row must account for.
		var sums []struct {
			Variant string
			Units   int64
		}
		err := tx.Table("holds").Select("variant, SUM(quantity - refunded) AS units").
			Where("sale_id = ? AND "+live, sale.ID).Group("variant").Scan(&sums).Error
		if err != nil {
			return fmt.Errorf("count the holds of %s: %w", sale.ID, err)
		}
		fillStock(sale)
		offers := sale.Offers()
		stocks := byID(offers)
		for _, taken := range sums {
			if stock := stocks[taken.Variant]; stock != nil {
				stock.Available -= taken.Units
			}
		}
		err = correct(tx, stocks, mending.Corrections)
		for _, stock := range stocks {
			stock.Available = max(stock.Available, 0)
		}
		setOffers(sale, offers)
		return err
	})
}

func correct(tx *gorm.DB, stocks map[string]*stockapi.Variant, corrections []stockapi.Correction) error {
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
		if current[c.Key] != c.From || !moveUnits(stocks, c) {
			continue
		}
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

// moveUnits applies a correction to the counts, and reports false if its units are not there.
func moveUnits(stocks map[string]*stockapi.Variant, c stockapi.Correction) bool {
	from, to, needed := stocks[c.From.Variant], stocks[c.To.Variant], c.To.LiveUnits()
	if c.To.State == "" {
		to = cmp.Or(from, &stockapi.Variant{})
	}
	if from == to {
		needed = c.Takes()
	}
	if to == nil || needed > max(to.Available, 0) {
		return false
	}
	if from != nil {
		from.Available += c.From.LiveUnits()
	}
	to.Available -= c.To.LiveUnits()
	writtenOff := min(int64(c.WriteOff), max(to.Available, 0))
	to.Total, to.Available = to.Total-writtenOff, to.Available-writtenOff
	return true
}

// FindPurchase finds a hold by its sale and id.
func (s *Store) FindPurchase(ctx context.Context, key stockapi.Key) (batch.Batch, error) {
	sale, err := s.GetSale(ctx, key.SaleID)
	if err != nil {
		return nil, err
	}
	var holds []stockapi.Hold
	if err := s.db.WithContext(ctx).Where("sale_id = ? AND id = ?", key.SaleID, key.ID).Limit(1).Find(&holds).Error; err != nil {
		return nil, err
	}
	if len(holds) == 0 {
		return nil, problem.New(problem.NotFound, "the sale has no such purchase")
	}
	hold := holds[0]
	purchase := batch.Purchase{ID: hold.ID, Buyer: hold.Buyer, Quantity: hold.Quantity, Hash: hold.Hash}
	return batch.Batch{{Terms: sale.TermsOf(stockapi.Variant{ID: hold.Variant}), At: hold.At, Purchases: []batch.Purchase{purchase}}}, nil
}
