package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/lab/checker"
)

const (
	workers = 64
	// So many purchases are read once more at the end, from each of two groups.
	rereads      = 1500
	returnTrials = 6
)

// judge lets the system come to rest, tries it out once more, and compares the record with the databases.
func (r *run) judge(ctx context.Context) error {
	if r.report.ForceStopped > 0 {
		if err := loop.Until(ctx, watchEvery, patience, func() error { return r.crowd.newClient().repair(ctx) }); err != nil {
			r.report.violate(recovery, "a repair does not finish", "%s after the branch was back: %v", patience, err)
		}
	}
	if r.drain(ctx) {
		calls, stop := context.WithTimeout(ctx, 3*patience)
		defer stop()
		if err := r.buyOut(calls); err != nil {
			return err
		}
		r.drain(ctx)
		r.reread(calls)
	}
	stored, err := r.db.Read(ctx, idsOf(r.crowd.sales)...)
	if err != nil {
		return err
	}
	var applied []struct {
		IdempotencyKey string
		Units          int64
	}
	if err := r.db.Stock.WithContext(ctx).Table("restocks").Find(&applied).Error; err != nil {
		return err
	}
	restocks := map[string]int64{}
	for _, restock := range applied {
		restocks[restock.IdempotencyKey] = restock.Units
	}
	r.checkBounds(stored)
	compared := check(&r.crowd.record, r.wipes, stored, restocks, r.report)
	var breaches []checker.Breach
	_ = loop.Until(ctx, watchEvery, patience, func() error { // the undo of a purchase that an operator has failed may still be on its way
		if breaches = r.branch.compare(compared.admitted, stored); len(breaches) > 0 {
			return errors.New(breaches[0].Kind)
		}
		return nil
	})
	compared.blameFor(breaches)
	r.judgeListener(ctx, compared, "feed", &r.feed)
	r.judgeListener(ctx, compared, "webhook", &r.receiver.listener)
	return r.judgeDraws(ctx)
}

// judgeListener waits for a listener to catch up, for as long as it hears of anything new.
func (r *run) judgeListener(ctx context.Context, compared comparison, name string, l *listener) {
	var differences map[string]string
	for {
		heard := l.events.Load()
		if differences = l.compare(compared, &r.crowd.record, r.feed.deadlines); len(differences) == 0 || !l.awaitNews(ctx, heard) {
			break
		}
	}
	r.report.Events[name] = int(l.events.Load())
	for subject, difference := range differences {
		compared.blameFor([]checker.Breach{{Promise: eventsAreExact, Kind: "the " + name + " differs from the databases", Purchase: subject, Detail: difference}})
	}
}

// inParallel runs work on several clients at once.
func (c *crowd) inParallel(work func(*client)) {
	var running sync.WaitGroup
	for range workers {
		member := c.newClient()
		running.Go(func() { work(member) })
	}
	running.Wait()
}

// buyOut buys every unit that the stock database calls available. The gate must offer them all.
func (r *run) buyOut(ctx context.Context) error {
	for _, s := range slices.Concat(r.crowd.busySales(), scarceSales, guardedSales) {
		var left int
		if err := r.db.Stock.WithContext(ctx).Table("sales").Where("id = ?", s.id).Pluck("available", &left).Error; err != nil {
			return err
		}
		var last *purchase
		var mu sync.Mutex
		err := loop.Until(ctx, 10*lookEvery, patience, func() error {
			r.crowd.inParallel(func(c *client) {
				c.buyAll(ctx, s, func(p *purchase) {
					mu.Lock()
					defer mu.Unlock()
					left, last = left-p.quantity, p
					r.report.BoughtOut += p.quantity
				})
			})
			if left > 0 {
				return fmt.Errorf("%d units of %s are available, and its gate says sold out", left, s.id)
			}
			return nil
		})
		if err != nil {
			r.report.violate(checker.NeverUndersold, "units cannot be bought", "after %s: %v", patience, err)
		} else if s == r.crowd.busySales()[0] && last != nil {
			r.timeReturns(ctx, last)
		}
	}
	return nil
}

// buyAll buys until it is refused a single unit.
func (c *client) buyAll(ctx context.Context, s *sale, bought func(*purchase)) {
	for quantity := s.limit; quantity > 0; {
		p := c.wish(s)
		p.quantity = quantity
		if c.follow(ctx, p, c.insist(ctx, p, buy, pollSeconds)) == ordered {
			bought(p)
		} else {
			quantity--
		}
	}
}

// timeReturns cancels an order of a sold-out sale through one API instance, and buys its unit through the other.
func (r *run) timeReturns(ctx context.Context, p *purchase) {
	for range returnTrials {
		seller := r.crowd.newClient()
		buyer := seller.twin()
		try := func() (*purchase, outcome) {
			next := buyer.wish(p.sale)
			next.key = "" // only such a request meets the instance's memory of "sold out"
			return next, buyer.insist(ctx, next, buy, 0)
		}
		try()
		seller.change(ctx, p, seller.plan(p, cancel, 0))
		cancelled := time.Now()
		err := loop.Until(ctx, lookEvery/5, patience, func() error {
			next, result := try()
			if !result.admitted() {
				return fmt.Errorf("%s\n%s", result, p)
			}
			r.report.LongestReturn = max(r.report.LongestReturn, time.Since(cancelled))
			p = next
			return nil
		})
		if err != nil {
			r.report.violate(checker.NeverUndersold, "a cancelled unit does not come back", "after %s: %v", patience, err)
		}
		if err != nil || buyer.follow(ctx, p, queued) != ordered {
			return
		}
	}
}

// reread asks again about purchases whose answer has had the most reason to change:
// those that a wipe caught, and those that ended before later faults.
func (r *run) reread(ctx context.Context) {
	var caught, followed []*purchase
	for _, p := range r.crowd.purchases {
		if len(r.wipes[p.id]) > 0 {
			caught = append(caught, p)
		} else if p.id != "" && len(p.answers)+len(p.writes) > 1 {
			followed = append(followed, p)
		}
	}
	sample := make(chan *purchase, 2*rereads)
	for _, group := range [][]*purchase{caught, followed} {
		for i := range min(len(group), rereads) {
			sample <- group[i*len(group)/min(len(group), rereads)]
		}
	}
	close(sample)
	r.crowd.inParallel(func(c *client) {
		for p := range sample {
			c.insist(ctx, p, poll, 0)
		}
	})
}
