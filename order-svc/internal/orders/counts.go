package orders

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

// Counts sends a sale's counts, by buyer.
func (s *Store) Counts(ctx context.Context, sale string, send func(orderapi.Count) error) error {
	query := s.db.WithContext(ctx).Table("buyer_units").Where("sale_id = ?", sale).Order("buyer")
	return eachRow(query, "buyer, units", func(rows *sql.Rows) error {
		var count orderapi.Count
		if err := rows.Scan(&count.Buyer, &count.Counted); err != nil {
			return err
		}
		return send(count)
	})
}

// CheckCounts reads both tables from one snapshot, in which they must agree.
func (s *Store) CheckCounts(ctx context.Context, of orderapi.Buyers) (counts map[string]orderapi.Count, err error) {
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		counts, err = countsOf(tx, of)
		return err
	}, oneSnapshot)
	return counts, err
}

func countsOf(tx *gorm.DB, of orderapi.Buyers) (map[string]orderapi.Count, error) {
	var counted, ordered []orderapi.Count
	theirs := gorm.Expr("sale_id = ? AND buyer IN ?", of.Sale, of.Buyers)
	err := tx.Table("buyer_units").Select("buyer, units AS counted").Where(theirs).Scan(&counted).Error
	if err == nil {
		err = ordersBy(tx, "by_buyer").Select("buyer, SUM(quantity - refunded_quantity) AS ordered").
			Where(theirs).Where("filed_as IN ('unpaid', 'paid')").Group("buyer").Scan(&ordered).Error
	}
	counts := map[string]orderapi.Count{}
	for _, part := range slices.Concat(counted, ordered) {
		part.Counted += counts[part.Buyer].Counted
		counts[part.Buyer] = part
	}
	return counts, err
}

// Recount sets buyers' counts by their orders.
func (s *Store) Recount(ctx context.Context, of orderapi.Buyers) (rpc.None, error) {
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		_, err := recount(tx, of)
		return err
	})
}

// recount locks the counts first. Whatever changes a buyer's orders writes the count before
// it commits, so the committed orders are then just those that the count must match.
func recount(tx *gorm.DB, of orderapi.Buyers) (map[string]orderapi.Count, error) {
	buyers := slices.Compact(slices.Sorted(slices.Values(of.Buyers))) // in takeLimits' order
	write := func(counts map[string]orderapi.Count) error {
		var values []any
		for _, buyer := range buyers {
			values = append(values, of.Sale, buyer, min(counts[buyer].Ordered, of.Limit), of.Limit)
		}
		return writeUnits("VALUES(units)").Exec(tx, values)
	}
	if err := write(nil); err != nil { // a write, since a row that is missing must be locked too
		return nil, fmt.Errorf("lock counts: %w", err)
	}
	counts, err := countsOf(tx, of)
	if err != nil {
		return nil, err
	}
	return counts, write(counts)
}
