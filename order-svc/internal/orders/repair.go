package orders

import (
	"context"
	"database/sql"
	_ "embed"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/internal/salebranch"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

//go:embed sql/restore_payments.sql
var restorePaymentsSQL string

// FindLines returns the orders with the ids, pending ones too.
func (s *Store) FindLines(ctx context.Context, ids []string) ([]orderapi.Line, error) {
	return readLines(ordersBy(s.db.WithContext(ctx), "by_id").Where("id IN ?", ids))
}

// Restore writes lost orders again, each as far on in its life as its payment shows.
func (s *Store) Restore(ctx context.Context, lost orderapi.Restoring) (rpc.None, error) {
	if lost.Batch.Len() == 0 {
		return rpc.None{}, nil
	}
	buyers := orderapi.Buyers{Sale: lost.Batch[0].Terms.Sale, Limit: lost.Limit}
	for lot, purchase := range lost.Batch.All() {
		buyers.Buyers, buyers.Limit = append(buyers.Buyers, purchase.Buyer), max(buyers.Limit, lot.Terms.Limit)
	}
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		call := salebranch.Call{Delivery: barrier.Delivery{GID: lost.GID, Pattern: barrier.Saga}, Payload: lost.Batch}
		if _, err := showPending(tx, call); err != nil {
			return err
		}
		if err := insertMissing(tx, call, buyers); err != nil {
			return err
		}
		if err := tx.Exec(restorePaymentsSQL, sql.Named("ids", lost.Batch.IDs())).Error; err != nil {
			return err
		}
		if err := announceRestored(tx, call); err != nil {
			return err
		}
		if err := liftDeadlines(tx, lost.Sold); err != nil {
			return err
		}
		_, err := recount(tx, buyers)
		return err
	})
}

func insertMissing(tx *gorm.DB, call salebranch.Call, buyers orderapi.Buyers) error {
	counts, err := recount(tx, buyers) // they may still include the lost orders
	if err != nil {
		return err
	}
	var existing []string
	if err := ordersBy(tx, "by_id").Where("id IN ?", call.Payload.IDs()).Pluck("id", &existing).Error; err != nil {
		return err
	}
	exists, added := map[string]bool{}, map[string]int{}
	for _, id := range existing {
		exists[id] = true
	}
	call.Payload = call.Payload.Filter(func(_ *batch.Lot, p *batch.Purchase) bool {
		if exists[p.ID] || counts[p.Buyer].Ordered+added[p.Buyer]+p.Quantity > buyers.Limit {
			return false
		}
		added[p.Buyer] += p.Quantity
		return true
	})
	if call.Payload.Len() == 0 {
		return nil
	}
	return insert(tx, call)
}

// DropPending deletes pending orders that no cancel will come for.
func (s *Store) DropPending(ctx context.Context, lines []orderapi.Line) (rpc.None, error) {
	ids := map[string][]string{}
	for _, line := range lines {
		ids[line.GID] = append(ids[line.GID], line.ID)
	}
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		var all []int64
		for gid, ids := range ids {
			var seqs []int64
			err := ordersBy(tx, "by_id").Where("id IN ? AND gid = ? AND status = ?", ids, gid, orderapi.Pending).Clauses(forUpdate).Pluck("seq", &seqs).Error
			if err != nil {
				return err
			}
			all = append(all, seqs...)
		}
		return deleteOrders(tx, all)
	})
}

// LiftDeadlines is for orders whose payment has been lost: expiry would put a sold unit back on sale.
func (s *Store) LiftDeadlines(ctx context.Context, ids []string) (rpc.None, error) {
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error { return liftDeadlines(tx, ids) })
}

func liftDeadlines(tx *gorm.DB, ids []string) error {
	return ordersBy(tx, "by_id").Where("id IN ? AND status = ?", ids, orderapi.Unpaid).Update("pay_by", "9999-01-01").Error
}
