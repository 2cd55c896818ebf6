package orders

import (
	"context"
	_ "embed"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/order-svc/orderapi"
)

const (
	beatEvery = 2 * time.Second
	// Payments and calls of Due take the same way here. After this long a silence, payments were not getting through.
	outageAfter = 10 * time.Second
	// An order's grace is its own payment window, within these bounds.
	minGrace, maxGrace = 10 * time.Second, 10 * time.Minute
)

//go:embed sql/pulse.sql
var pulseSQL string

// pulse is the heartbeat row, and all else that Due needs in order to see that it has nothing to do.
type pulse struct {
	Now                  time.Time
	BeatAt               time.Time
	OutageFrom, OutageTo time.Time
	NextDeadline         *time.Time
	AnyUndelivered       bool
}

// takePulse reads the pulse. With beat, it notes that payments are getting through, and records the outage if that ends one.
func takePulse(db *gorm.DB, beat bool) (p pulse, err error) {
	if err := db.Raw(pulseSQL).Take(&p).Error; err != nil || !beat || p.Now.Sub(p.BeatAt) < beatEvery {
		return p, err
	}
	if p.Now.Sub(p.BeatAt) > outageAfter {
		// While orders still wait for the last outage's grace, the two outages count as one.
		if p.NextDeadline == nil || p.NextDeadline.After(p.OutageTo) {
			p.OutageFrom = p.BeatAt
		}
		p.OutageTo = p.Now
	}
	return p, db.Table("heartbeat").Where("id = 1 AND beat_at = ?", p.BeatAt).
		Updates(map[string]any{"beat_at": p.Now, "outage_from": p.OutageFrom, "outage_to": p.OutageTo}).Error
}

// grantGrace gives new deadlines to unpaid orders whose deadline fell in the last outage.
func (s *Store) grantGrace(ctx context.Context, p pulse) error {
	if p.NextDeadline.After(p.OutageTo) {
		return nil
	}
	cause := orderapi.Cause{Actor: orderapi.ActorSystem, Reason: "payments could not be taken when the order was due"}
	return s.changeOverdue(ctx, gorm.Expr("pay_by BETWEEN ? AND ?", p.OutageFrom, p.OutageTo), func(a *account) {
		a.moveDeadline(a.now.Add(min(max(time.Duration(a.order.payWithin)*time.Second, minGrace), maxGrace)), cause)
	})
}

// expire goes by the pulse's time, so a caller that has been frozen since cannot skip a grace period.
func (s *Store) expire(ctx context.Context, p pulse) error {
	return s.changeOverdue(ctx, gorm.Expr("pay_by <= ? AND pay_by NOT BETWEEN ? AND ?", p.Now, p.OutageFrom, p.OutageTo), func(a *account) {
		a.end(orderapi.Expired, orderapi.EventOrderExpired, orderapi.Cause{})
	})
}

// changeOverdue runs step on a bounded number of the unpaid orders whose deadlines meet a condition. It passes over
// orders that are locked, or whose deadline has moved since: a payment, an operator or another caller is deciding those.
func (s *Store) changeOverdue(ctx context.Context, condition clause.Expr, step func(*account)) error {
	var overdue []struct {
		ID    string
		PayBy time.Time
	}
	err := ordersBy(s.db.WithContext(ctx), "by_duty").Select("id, pay_by").Where("owed = 0").Where(hasStatus(orderapi.Unpaid)).
		Where(condition).Limit(orderapi.MaxUndelivered).Scan(&overdue).Error
	if err != nil {
		return err
	}
	ids, deadlines := make([]string, len(overdue)), make(map[string]time.Time, len(overdue))
	for i, found := range overdue {
		ids[i], deadlines[found.ID] = found.ID, found.PayBy
	}
	for some := range slices.Chunk(ids, maxAccounts) {
		_, err := s.changeUnpaid(ctx, some, skipLocked, func(a *account) bool {
			isUnmoved := a.order.PayBy.Equal(deadlines[a.id])
			if isUnmoved {
				step(a)
			}
			return isUnmoved
		})
		if err != nil {
			return err
		}
	}
	return nil
}
