package orders

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

// Due expires overdue orders and returns undelivered ones. With nothing to do, it costs one query.
func (s *Store) Due(ctx context.Context, poll orderapi.Poll) ([]orderapi.Line, error) {
	db := s.db.WithContext(ctx)
	p, err := takePulse(db, !poll.Unready)
	if err != nil {
		return nil, fmt.Errorf("heartbeat: %w", err)
	}
	overdue := !poll.Unready && p.NextDeadline != nil && !p.NextDeadline.After(p.Now)
	if overdue {
		if err := s.grantGrace(ctx, p); err != nil {
			return nil, fmt.Errorf("grant grace: %w", err)
		}
		if err := s.expire(ctx, p); err != nil {
			return nil, fmt.Errorf("expire orders: %w", err)
		}
	}
	if !overdue && !p.AnyUndelivered {
		return nil, nil
	}
	query := ordersBy(db, "by_duty").Where("owed = 1").Limit(orderapi.MaxUndelivered)
	if len(poll.PassOver) > 0 {
		query = query.Where("sale_id NOT IN ?", poll.PassOver)
	}
	return readLines(query)
}

// Clear removes the marks of delivered orders. An order that has moved on since keeps its mark.
func (s *Store) Clear(ctx context.Context, delivered []orderapi.Line) (rpc.None, error) {
	type progress struct {
		status             orderapi.Status
		refunded, returned int
	}
	ids := map[progress][]string{}
	for _, line := range delivered {
		at := progress{line.Status, line.RefundedQuantity, line.ReturnedQuantity}
		ids[at] = append(ids[at], line.ID)
	}
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		for at, ids := range ids {
			for some := range slices.Chunk(ids, maxAccounts) {
				err := ordersBy(tx, "by_id").Where("id IN ? AND status = ? AND refunded_quantity = ? AND returned_quantity = ?",
					some, at.status, at.refunded, at.returned).Update("owed", false).Error
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// UndeliveredUnits sums, by variant, the units that a sale's undelivered orders have given up.
func (s *Store) UndeliveredUnits(ctx context.Context, sale string) (map[string]int64, error) {
	var sums []struct {
		Variant string
		Units   int64
	}
	err := ordersBy(s.db.WithContext(ctx), "by_duty").Select("variant, SUM(IF(status = 'paid', refunded_quantity, quantity)) AS units").
		Where("owed = 1 AND sale_id = ?", sale).Group("variant").Having("units > 0").Scan(&sums).Error
	units := map[string]int64{}
	for _, sum := range sums {
		units[sum.Variant] = sum.Units
	}
	return units, err
}
