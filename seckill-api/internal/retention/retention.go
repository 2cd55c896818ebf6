// Package retention deletes old barrier rows. The orchestrator purges its own tables, and the reconciler retires gates.
package retention

import (
	"context"
	"time"

	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/internal/salebranch"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/internal/gate"
)

const (
	// Redis, DTM and the databases each have their own clock.
	clockMargin         = time.Minute
	transactionsPerPage = 100
)

// Purger deletes the barrier rows that no delivery can need any more.
type Purger struct {
	Queue     *gate.Queue
	DTM       dtmapi.Client
	Services  []rpc.Client
	Retention time.Duration
}

// Run purges until ctx ends. It starts with a wait, since the other roles may still be starting.
func (p Purger) Run(ctx context.Context) {
	interval := min(max(p.Retention/4, time.Second), time.Hour)
	if loop.Sleep(ctx, min(interval, time.Minute)) == nil {
		loop.Every(ctx, "purge of barrier rows", interval, nil, p.purge)
	}
}

func (p Purger) purge(ctx context.Context) error {
	horizon, err := p.horizon(ctx)
	for _, service := range p.Services {
		for purged := int64(1); purged > 0 && err == nil; {
			purged, err = salebranch.Purge.Call(ctx, service, horizon)
		}
	}
	return err
}

// horizon is the end of the retention, or the start of the oldest work that is unfinished if that is earlier.
func (p Purger) horizon(ctx context.Context) (time.Time, error) {
	horizon := time.Now().Add(-p.Retention)
	keepSince := func(start time.Time) {
		if safe := start.Add(-clockMargin); !start.IsZero() && safe.Before(horizon) {
			horizon = safe
		}
	}
	for shard := range gate.Shard(gate.Shards) {
		age, _, err := p.Queue.Backlog(ctx, shard)
		if err != nil {
			return horizon, err
		}
		if age > 0 {
			keepSince(time.Now().Add(-age))
		}
	}
	// In the order of a transaction's life, so that one which moves on meanwhile is still met.
	for _, status := range []dtmapi.Status{dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting} {
		for filter := (dtmapi.Filter{Status: status, Limit: transactionsPerPage}); ; {
			page, err := p.DTM.List(ctx, filter)
			if err != nil {
				return horizon, err
			}
			for _, transaction := range page.Transactions {
				keepSince(transaction.CreateTime)
			}
			if filter.Position = page.Next; page.Next == "" {
				break
			}
		}
	}
	return horizon, nil
}
