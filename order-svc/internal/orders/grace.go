package orders

import (
	"context"
	_ "embed"
	"time"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

const (
	beatEvery = 2 * time.Second
	// Payments and calls of Due take the same way here. After this long a silence, payments were not getting through.
	outageAfter = 10 * time.Second
	// An order's grace is its own payment window, within these bounds.
	minGraceSeconds, maxGraceSeconds = 10, 600
	// graceRows keeps one call of Due short, however many deadlines an outage has covered.
	graceRows = 10_000
)

//go:embed sql/pulse.sql
var pulseSQL string

// pulse is the heartbeat row, and all else that Due needs in order to see that it has nothing to do.
type pulse struct {
	Now                  time.Time
	BeatAt               time.Time
	OutageFrom, OutageTo time.Time
	NextDeadline         *time.Time
	AnyOwed              bool
}

// takePulse notes that the API has been heard from, and records the outage if that ends one.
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
func (p pulse) grantGrace(ctx context.Context, db *gorm.DB) error {
	if p.NextDeadline.After(p.OutageTo) {
		return nil
	}
	return sqldb.Transact(ctx, db, func(tx *gorm.DB) error {
		return ordersBy(tx, "by_duty").Limit(graceRows).
			Where("owed = 0 AND status = ? AND pay_by BETWEEN ? AND ?", orderapi.Unpaid, p.OutageFrom, p.OutageTo).
			Update("pay_by", gorm.Expr("NOW(3) + INTERVAL LEAST(GREATEST(pay_within, ?), ?) SECOND", minGraceSeconds, maxGraceSeconds)).Error
	})
}
