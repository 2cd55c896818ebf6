package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

// Move sells and releases holds. Frozen ones count: in a TCC an order can end before its hold is confirmed.
func (s *Store) Move(ctx context.Context, movements []stockapi.Movement) (sales []stockapi.Sale, err error) {
	var sold []stockapi.Key
	giving, ofSales := map[stockapi.Key]stockapi.Movement{}, map[string]bool{}
	for _, movement := range movements {
		if movement.GivesUnits() {
			giving[movement.Key], ofSales[movement.SaleID] = movement, true
		} else {
			sold = append(sold, movement.Key)
		}
	}
	err = sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		if err := setState(tx, sold, stockapi.Sold, unsold); err != nil {
			return err
		}
		return release(tx, giving)
	})
	if err == nil && len(ofSales) > 0 {
		return atOneMoment(ctx, s.db, func(tx *gorm.DB) ([]stockapi.Sale, error) {
			return findSales(tx, tx.Where("id IN ?", slices.Collect(maps.Keys(ofSales))))
		})
	}
	return sales, err
}

// release compares each movement with its locked hold, so that units come back once.
func release(tx *gorm.DB, movements map[stockapi.Key]stockapi.Movement) error {
	holds, err := findHolds(tx, slices.Collect(maps.Keys(movements)), "FOR UPDATE")
	if err != nil {
		return err
	}
	// Most holds of one call end alike, and so share a statement.
	type ending struct {
		state                          stockapi.State
		refunded, writtenOff, returned int
	}
	var late []stockapi.Hold
	endings, freed := map[ending][]stockapi.Key{}, freedUnits{}
	for _, hold := range holds {
		movement, moved := movements[hold.Key], hold
		if hold.State == stockapi.Released && movement.To == stockapi.Released && movement.Returned > hold.Returned {
			late = append(late, hold)
		}
		if !hold.State.Live() || movement.Unpaid && hold.State == stockapi.Sold {
			continue
		}
		moved.State, moved.Refunded = movement.To, min(max(hold.Refunded, movement.Refunded), hold.Quantity)
		units := hold.LiveUnits() - moved.LiveUnits()
		writtenOff := min(int64(max(movement.WrittenOff-hold.WrittenOff, 0)), units)
		freed.add(hold, units-writtenOff, writtenOff)
		end := ending{moved.State, moved.Refunded, hold.WrittenOff + int(writtenOff), max(hold.Returned, movement.Returned)}
		endings[end] = append(endings[end], hold.Key)
	}
	for end, keys := range endings {
		values := []any{string(end.state), end.refunded, end.writtenOff, end.returned}
		if err := updateHolds(tx, keys, "state = ?, refunded = ?, written_off = ?, returned = ?", values, live); err != nil {
			return err
		}
	}
	if err := freed.giveBack(tx); err != nil {
		return err
	}
	for _, hold := range late {
		if err := reviseWriteOff(tx, hold, movements[hold.Key]); err != nil {
			return err
		}
	}
	return nil
}

// freedUnits sums the units that holds have given up, by sale and then by variant.
type freedUnits map[string]map[string]unitSum

type unitSum struct{ restocked, writtenOff int64 }

func (f unitSum) plus(other unitSum) unitSum {
	return unitSum{f.restocked + other.restocked, f.writtenOff + other.writtenOff}
}

func (f unitSum) columns() map[string]any {
	return map[string]any{"available": gorm.Expr("available + ?", f.restocked), "total": gorm.Expr("total - ?", f.writtenOff)}
}

func (f freedUnits) add(hold stockapi.Hold, restocked, writtenOff int64) {
	if f[hold.SaleID] == nil {
		f[hold.SaleID] = map[string]unitSum{}
	}
	f[hold.SaleID][hold.Variant] = f[hold.SaleID][hold.Variant].plus(unitSum{restocked, writtenOff})
}

// giveBack puts the restocked units on sale, and takes the others out of the totals.
func (f freedUnits) giveBack(tx *gorm.DB) error {
	for _, sale := range slices.Sorted(maps.Keys(f)) {
		if err := giveBackTo(tx, sale, f[sale]); err != nil {
			return fmt.Errorf("give units back to %s: %w", sale, err)
		}
	}
	return nil
}

func giveBackTo(tx *gorm.DB, sale string, byVariant map[string]unitSum) error {
	var sum unitSum
	for _, units := range byVariant {
		sum = sum.plus(units)
	}
	// A new total is a new version. The sale needs no mark, since the order keeps its own until the gate has both.
	columns := sum.columns()
	if sum.writtenOff != 0 {
		columns["version"] = gorm.Expr("version + 1")
	}
	err := tx.Table("sales").Where("id = ?", sale).Updates(columns).Error
	for variant, units := range byVariant {
		if err == nil && variant != "" {
			err = tx.Table("variants").Where("sale_id = ? AND id = ?", sale, variant).Updates(units.columns()).Error
		}
	}
	return err
}
