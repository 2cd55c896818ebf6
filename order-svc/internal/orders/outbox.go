package orders

import (
	"context"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

// Due expires overdue orders and returns owed ones. With nothing to do, it costs one query.
func (s *Store) Due(ctx context.Context, poll orderapi.Poll) (owed []orderapi.Line, err error) {
	db := s.db.WithContext(ctx)
	p, err := takePulse(db, !poll.Unready)
	if err != nil {
		return nil, fmt.Errorf("heartbeat: %w", err)
	}
	overdue := !poll.Unready && p.NextDeadline != nil && !p.NextDeadline.After(p.Now)
	if overdue {
		if err := p.grantGrace(ctx, db); err != nil {
			return nil, fmt.Errorf("grant grace: %w", err)
		}
		if err := expire(ctx, db, p); err != nil {
			return nil, fmt.Errorf("expire orders: %w", err)
		}
	}
	if !overdue && !p.AnyOwed {
		return nil, nil
	}
	query := ordersBy(db, "by_duty").Where("owed = 1").Limit(orderapi.MaxUndelivered)
	if len(poll.PassOver) > 0 {
		query = query.Where("sale_id NOT IN ?", poll.PassOver)
	}
	err = eachLine(query, func(line orderapi.Line) error {
		owed = append(owed, line)
		return nil
	})
	return owed, err
}

// expire goes by the pulse's time, so a caller that has been frozen since cannot skip a grace period.
// It passes over locked orders: a payment, a cancel or another caller is deciding those.
func expire(ctx context.Context, db *gorm.DB, p pulse) error {
	overdue := gorm.Expr("status = ? AND pay_by <= ? AND pay_by NOT BETWEEN ? AND ?", orderapi.Unpaid, p.Now, p.OutageFrom, p.OutageTo)
	var candidates []int64
	err := ordersBy(db, "by_duty").Where("owed = 0").Where(overdue).Limit(orderapi.MaxUndelivered).Pluck("seq", &candidates).Error
	if err != nil || len(candidates) == 0 {
		return err
	}
	return sqldb.Transact(ctx, db, func(tx *gorm.DB) error {
		var seqs []int64
		skipLocked := clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked}
		err := ordersBy(tx, "PRIMARY").Where("seq IN ?", candidates).Where(overdue).Clauses(skipLocked).Pluck("seq", &seqs).Error
		if err != nil || len(seqs) == 0 {
			return err
		}
		return step{from: orderapi.Unpaid, to: orderapi.Expired}.take(tx, seqs...)
	})
}

// Clear removes owed marks. An order that has moved on since it was delivered keeps its mark.
func (s *Store) Clear(ctx context.Context, delivered []orderapi.Line) (rpc.None, error) {
	ids := map[orderapi.Status][]string{}
	for _, line := range delivered {
		ids[line.Status] = append(ids[line.Status], line.ID)
	}
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		for status, ids := range ids {
			if err := ordersBy(tx, "by_id").Where("id IN ? AND status = ?", ids, status).Update("owed", false).Error; err != nil {
				return err
			}
		}
		return nil
	})
}

// UndeliveredUnits sums the units that a sale's undelivered orders have given up.
func (s *Store) UndeliveredUnits(ctx context.Context, sale string) (map[string]int64, error) {
	var units int64
	err := ordersBy(s.db.WithContext(ctx), "by_duty").Select("COALESCE(SUM(quantity), 0)").
		Where("owed = 1 AND status IN ('cancelled', 'refunded', 'expired') AND sale_id = ?", sale).Scan(&units).Error
	return map[string]int64{"": units}, err
}
