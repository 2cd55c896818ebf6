package chaos

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"seckill/internal/loop"
	"seckill/lab/checker"
	"seckill/seckill-api/shopapi"
)

// An operator lets a poisoned purchase be for up to this long before failing it.
const maxOperatorDelay = 12 * time.Second

// useCoupon follows one purchase that goes through the coupon branch, mostly in a sale whose other buyers do not.
func (c *client) useCoupon(ctx context.Context) {
	s := c.anySeries().current.Load()
	if c.chance(25) {
		s = guardedSales[c.dice.IntN(len(guardedSales))]
	}
	p, poisoned := c.wish(s), c.poisonWanted.Swap(false)
	p.key, p.metadata = c.oddKey(), c.oddMetadata()
	switch {
	case poisoned:
		p.metadata[couponKey] = poisonCoupon + c.oddWord()
	case c.chance(10):
		p.metadata[couponKey] = badCoupon + c.oddWord()
	case !s.guarded || c.chance(50):
		p.metadata[couponKey] = c.oddWord()
	}
	result := c.insist(ctx, p, buy, 0)
	// Now and then an operator also fails a healthy purchase, which races with its transaction.
	for impatient := c.chance(3); result == queued && (poisoned || impatient) && ctx.Err() == nil; impatient = false {
		if poisoned {
			_ = loop.Sleep(ctx, time.Duration(c.dice.Int64N(int64(maxOperatorDelay))))
		}
		if c.insist(ctx, p, stop, 0) != notFound {
			break
		}
		result = c.insist(ctx, p, buy, 0)
	}
	if poisoned {
		c.insist(ctx, p, poll, pollSeconds) // follow would send it again if a wipe took it, and nobody would fail it then
		return
	}
	c.follow(ctx, p, result)
}

func (p *purchase) usesBranch() bool {
	_, has := p.metadata[couponKey]
	return has || p.sale.guarded
}

func (p *purchase) hasCoupon(kind string) bool { return strings.HasPrefix(p.metadata[couponKey], kind) }

// misbehave has the branch behave in a manner. The fault goes on until every busy sale has
// had a new order in spite of it, since buyers who do not use a branch must never wait for it.
func misbehave(m manner, meanwhile ...strike) strike {
	return func(ctx context.Context, r *run, f fault) error {
		r.branch.locked(func() { r.branch.manner = m; clear(r.branch.missed) })
		defer r.branch.locked(func() { r.branch.manner = byTheBook })
		if err := loop.Sleep(ctx, f.lasts); err != nil {
			return err
		}
		r.awaitOrders(ctx, "the start of "+f.name)
		for _, next := range meanwhile {
			if err := next(ctx, r, f); err != nil {
				return err
			}
		}
		return nil
	}
}

func poison(ctx context.Context, r *run, f fault) error {
	r.crowd.poisonWanted.Store(true)
	return loop.Sleep(ctx, f.lasts)
}

// forceStop does what an operator does who believes that the branch is gone for good: stop a transaction that waits for
// it, and repair its sale. It keeps to the guarded sales, because a repair of the others could hide a broken promise.
func forceStop(ctx context.Context, r *run, _ fault) error {
	var missed map[string]string
	r.branch.locked(func() { missed = maps.Clone(r.branch.missed) })
	for _, s := range guardedSales {
		for gid, sale := range missed {
			if sale == s.id && r.DTM.ForceStop(ctx, gid) == nil { // it may have ended meanwhile
				r.report.ForceStopped++
				r.crowd.repairWanted.Store(true)
				break
			}
		}
	}
	return nil
}

// repair repairs the guarded sales, and reports what is left. That cannot be nothing until the branch is back.
func (c *client) repair(ctx context.Context) (left error) {
	for _, s := range guardedSales {
		var audit shopapi.Audit
		result := c.call(ctx, c.stack.OperatorToken, int(patience.Seconds()), func(ctx context.Context, api shopapi.Client) (err error) {
			audit, err = shopapi.RepairSale.Call(ctx, api, shopapi.RepairRequest{Sale: s.id})
			return err
		})
		if result != done || len(audit.Problems) > 0 {
			left = fmt.Errorf("%s: %s %+v", s.id, result, audit.Problems)
		}
	}
	return left
}

// compare checks the branch's books against the orders: each order that uses the branch has been accepted by
// it, in the order's own transaction and in no other, and the branch has accepted nothing else.
func (b *couponBranch) compare(admitted map[string]*purchase, stored checker.Books) (found []checker.Breach) {
	b.mu.Lock()
	defer b.mu.Unlock()
	add := func(kind, id, detail string) {
		found = append(found, checker.Breach{Promise: branchAgrees, Kind: kind, Purchase: id, Detail: detail})
	}
	accepted := map[string]bool{}
	for gid, step := range b.steps {
		for _, id := range step.spent {
			switch order := stored.Orders[id]; {
			case order == nil || order.GID != gid:
				add("a coupon is spent without an order", id, "spent by "+gid)
			case step.tcc && !step.confirmed:
				add("a coupon was tried and never confirmed", id, "tried by "+gid)
			}
			accepted[id] = true
		}
	}
	for id, p := range admitted {
		if p.usesBranch() && stored.Orders[id] != nil && !accepted[id] {
			add("an order has not passed its branch", id, "")
		}
	}
	for _, stray := range b.strays {
		add("the branch got a call that is not for it", "", stray)
	}
	return found
}
