package store

import (
	"context"
	_ "embed"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/draw"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

//go:embed sql/uncount_waiting.sql
var uncountWaitingSQL string

// Withdraw takes a group of entries out of their draws. They keep their tickets.
func (s *Store) Withdraw(ctx context.Context, keys []stockapi.EntryKey) ([]stockapi.EntryReply, error) {
	replies := make([]stockapi.EntryReply, len(keys))
	return replies, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		return eachSale(tx.Clauses(forUpdate), tx, keys, replies, func(row saleRow, members []int) error {
			if _, err := readEntries(tx, row.Sale, members, keys, replies); err != nil {
				return err
			}
			var leaving []string
			for _, i := range members {
				switch entry := &replies[i].Entry; {
				case entry.Status == draw.Won || entry.Offered:
					replies[i] = stockapi.EntryReply{Refusal: errEntryWins}
				case entry.Status == draw.Entered || entry.Status == draw.Waiting:
					entry.Status, leaving = draw.Withdrawn, append(leaving, keys[i].Buyer)
				}
			}
			return changeRow(tx, &row, unannounced, stockapi.Author{}, func(tx *gorm.DB, row *saleRow) error {
				return endEntries(tx, &row.Sale, leaving, draw.Withdrawn)
			})
		})
	})
}

// endEntries gives the buyers' open entries their last status, in a sale whose row is locked.
// Only Won also applies to entries that have ended, because an order that exists has the last word.
func endEntries(tx *gorm.DB, sale *stockapi.Sale, buyers []string, status draw.Status) error {
	type group struct {
		variant          string
		quantity, bucket int
	}
	rows, err := findEntries(tx, sale.ID, buyers)
	if err != nil {
		return err
	}
	var ending []string
	gone := map[group]int{}
	for buyer, row := range rows {
		if row.State == open {
			gone[group{row.Variant, row.Quantity, int(row.Score[0])}]++
		}
		if row.State == open || status == draw.Won {
			ending = append(ending, buyer)
		}
	}
	for chunk := range slices.Chunk(ending, keysPerStatement) {
		if err := tx.Table("entries").Where("sale_id = ? AND buyer IN ?", sale.ID, chunk).Update("state", string(status)).Error; err != nil {
			return err
		}
		if err := deleteOffers(tx, sale.ID, chunk); err != nil {
			return err
		}
	}
	if !sale.Drawn() || len(gone) == 0 {
		return nil
	}
	var values []any
	for of, entries := range gone {
		values = append(values, sale.ID, of.variant, of.quantity, of.bucket, entries)
	}
	if _, err := updateEach(tx, uncountWaitingSQL, []string{"sale", "variant", "quantity", "bucket", "entries"}, values); err != nil {
		return err
	}
	if err := tx.Where("sale_id = ? AND entries <= 0", sale.ID).Delete(&waitingCount{}).Error; err != nil {
		return err
	}
	return findSmallestWaiting(tx, sale)
}

type waitingCount struct {
	Variant  string
	Quantity int
	Bucket   int
}

func findSmallestWaiting(tx *gorm.DB, sale *stockapi.Sale) error {
	var smallest []waitingCount
	err := tx.Select("variant, MIN(quantity) AS quantity").Where("sale_id = ?", sale.ID).Group("variant").Find(&smallest).Error
	sale.SmallestWaiting = nil
	if len(smallest) > 0 {
		sale.SmallestWaiting = map[string]int{}
	}
	for _, count := range smallest {
		sale.SmallestWaiting[count.Variant] = count.Quantity
	}
	return err
}
