package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/loop"
	"seckill/internal/problem"
)

const (
	// The call to the stock database has timed out long before this.
	changeLife = 10 * time.Second
	changeWait = 3 * time.Second
	changePoll = 10 * time.Millisecond
)

var (
	beginChangeScript = script("begin_change", "record", "gate")
	endChangeScript   = script("end_change")

	errChanging = problem.New(problem.Unavailable, "another change of the sale is under way; send the request again")
)

// Change keeps the gate from admitting purchases that an operator's change would make fail. It lapses unless it is ended.
type Change struct {
	sales       *Sales
	sale, token string
}

// Withhold keeps some units of a variant off sale, if it has that many left. It returns how many it had.
func (s *Sales) Withhold(ctx context.Context, sale, variant string, units int64) (_ Change, free int64, _ error) {
	return s.beginChange(ctx, sale, variant, units)
}

// HoldUnused stops a sale from admitting its first purchase. It reports false if that has already happened.
func (s *Sales) HoldUnused(ctx context.Context, sale string) (_ Change, unused bool, _ error) {
	change, free, err := s.beginChange(ctx, sale, "", "all")
	return change, free == 1, err
}

func (s *Sales) beginChange(ctx context.Context, sale, variant string, units any) (change Change, free int64, err error) {
	change = Change{sales: s, sale: sale, token: rand.Text()}
	for deadline := time.Now().Add(changeWait); time.Now().Before(deadline) && err == nil; err = loop.Sleep(ctx, changePoll) {
		err := s.whenReady(ctx, sale, func() (err error) {
			free, err = s.store.run(ctx, s.store.onGate(beginChangeScript, sale, change.token, changeLife.Milliseconds(), variant, units)).Int64()
			if errors.Is(err, redis.Nil) {
				return errNotReady
			}
			return err
		})
		if err != nil || free >= 0 {
			return change, free, err
		}
	}
	return change, 0, errChanging
}

// EndUnless ends the change, unless err leaves it open whether the stock database has taken it. It then lapses,
// by which time the relay has given the gate whatever the database has.
func (c Change) EndUnless(ctx context.Context, err error) {
	if refusal, refused := errors.AsType[*problem.Error](err); err == nil || refused && refusal.Code != problem.Unavailable {
		c.sales.store.run(ctx, c.sales.store.onGate(endChangeScript, c.sale, c.token)) // If this fails, the change lapses.
	}
}
