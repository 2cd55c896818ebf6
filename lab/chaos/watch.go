package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"seckill/internal/loop"
	"seckill/lab/checker"
)

const (
	watchEvery = 500 * time.Millisecond
	lookEvery  = 50 * time.Millisecond
)

// watch checks the first two promises while the faults go on, because an expiry would soon hide a breach.
func (r *run) watch(ctx context.Context) {
	for loop.Sleep(ctx, watchEvery) == nil {
		if live, err := r.db.ReadLive(ctx, idsOf(scarceSales)...); err == nil { // the databases are down now and then
			r.checkBounds(live)
		}
	}
}

func (r *run) checkBounds(stored checker.Books) {
	for _, breach := range stored.Bounds() {
		r.report.violate(breach.Promise, breach.Kind, "at %s, %s", time.Now().Format(clock), breach.Detail)
	}
}

// awaitOrders reports whether every busy sale gets a new order that its buyer can see.
func (r *run) awaitOrders(ctx context.Context, after string) bool {
	before, moved := map[*sale]int64{}, map[int]bool{}
	err := loop.Until(ctx, lookEvery, patience, func() (still error) {
		for i, s := range r.crowd.busySales() {
			if moved[i] {
				continue
			}
			var latest int64
			err := r.db.Orders.WithContext(ctx).Table("orders").Select("COALESCE(MAX(seq), 0)").Where("sale_id = ? AND status = 'unpaid'", s.id).Scan(&latest).Error
			if err != nil {
				return err
			}
			if _, known := before[s]; !known {
				before[s] = latest
			}
			if moved[i] = latest > before[s]; !moved[i] {
				still = fmt.Errorf("%s has had no new order", s.id)
			}
		}
		return still
	})
	if err != nil {
		r.report.violate(recovery, "a sale stands still", "%s after %s: %v", patience, after, err)
	}
	return err == nil
}

// drain waits until the system has nothing left to do. Work passes from one store to another, so it looks twice.
func (r *run) drain(ctx context.Context) bool {
	idle := func() error { return r.idle(ctx) }
	err := loop.Until(ctx, 4*lookEvery, patience, func() error {
		if err := idle(); err != nil {
			return err
		}
		return idle()
	})
	if err != nil {
		r.report.violate(recovery, "the work does not drain", "after %s: %v", patience, err)
	}
	return err == nil
}

func (r *run) idle(ctx context.Context) error {
	if late := r.network.Pending(); late > 0 {
		return fmt.Errorf("%d late calls are on their way", late)
	}
	for _, s := range r.crowd.sales {
		if stats, err := r.Operator.Stats(ctx, s.id); err != nil || stats.Queued > 0 {
			return errors.Join(err, fmt.Errorf("%s has %d purchases queued", s.id, stats.Queued))
		}
	}
	for _, work := range []struct {
		db                     *gorm.DB
		name, table, id, where string
	}{
		{r.db.DTM, "transactions that have not ended", "trans_global", "gid", "status IN ('prepared', 'submitted', 'aborting')"},
		{r.db.Orders, "orders that are pending", "orders", "id", "status = 'pending'"},
		{r.db.Orders, "orders that have yet to expire", "orders", "id", "owed = 0 AND status = 'unpaid' AND pay_by < NOW() + INTERVAL 1 HOUR"},
		{r.db.Orders, "orders that the stock has not heard of", "orders", "id", "owed = 1"},
		{r.db.Stock, "sales that their gates have not heard of", "sales", "id", "owed = 1"},
	} {
		var ids []string
		if err := work.db.WithContext(ctx).Table(work.table).Where(work.where).Limit(3).Pluck(work.id, &ids).Error; err != nil || len(ids) > 0 {
			return errors.Join(err, fmt.Errorf("there are %s: %v", work.name, ids))
		}
	}
	return nil
}
