package orders

import (
	"context"
	"maps"

	"gorm.io/gorm"

	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

// step is one move in an order's life.
type step struct {
	from, to orderapi.Status
	// set holds the columns that change with the status.
	set map[string]any
}

// take moves orders whose locks the caller holds, and which it has seen in the step's first status.
// The same statement marks them as owed, so no step can be forgotten on its way to the stock database.
func (s step) take(tx *gorm.DB, seqs ...int64) error {
	changes := map[string]any{"status": s.to, "owed": true}
	maps.Copy(changes, s.set)
	if !s.to.Live() {
		changes["ended_at"] = now
	}
	err := ordersBy(tx, "PRIMARY").Where("seq IN ? AND status = ?", seqs, s.from).Updates(changes).Error
	if err != nil || s.to.Live() {
		return err
	}
	return freeLimits(tx, seqs)
}

// Cancel ends an unpaid order.
func (s *Store) Cancel(ctx context.Context, cancel orderapi.Cancelling) (orderapi.Order, error) {
	return s.change(ctx, cancel.Ref, func(tx *gorm.DB, found order) error {
		switch found.Status {
		case orderapi.Unpaid:
			return step{from: orderapi.Unpaid, to: orderapi.Cancelled}.take(tx, found.Seq)
		case orderapi.Cancelled:
			return nil
		default:
			return problem.New(problem.Conflict, "the order is %s, and only an unpaid order can be cancelled", found.Status)
		}
	})
}

// Refund ends a paid order, and marks its payment as refunded.
func (s *Store) Refund(ctx context.Context, refund orderapi.Refunding) (orderapi.Order, error) {
	return s.change(ctx, orderapi.Ref{ID: refund.ID}, func(tx *gorm.DB, found order) error {
		switch {
		case found.Status == orderapi.Refunded && found.WriteOff == refund.Restock:
			return problem.New(problem.Conflict, "the order has already been refunded with restock set to %t", !found.WriteOff)
		case found.Status == orderapi.Refunded:
			return nil
		case found.Status != orderapi.Paid:
			return problem.New(problem.Conflict, "the order is %s, and only a paid order can be refunded", found.Status)
		}
		refunding := step{from: orderapi.Paid, to: orderapi.Refunded, set: map[string]any{"write_off": !refund.Restock}}
		if err := refunding.take(tx, found.Seq); err != nil {
			return err
		}
		return markRefunded(tx, found.PaymentReference, orderapi.PaymentApplied)
	})
}

// change runs decide under the order's lock, and returns the order as it then stands.
func (s *Store) change(ctx context.Context, ref orderapi.Ref, decide func(*gorm.DB, order) error) (orderapi.Order, error) {
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		found, err := find(tx.Clauses(forUpdate), ref)
		if err != nil {
			return err
		}
		return decide(tx, found)
	})
	if err != nil {
		return orderapi.Order{}, err
	}
	return s.Get(ctx, ref)
}
