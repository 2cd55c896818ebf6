package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/seckill-api/internal/metrics"
	"seckill/stock-svc/stockapi"
)

const lockLife = 3 * time.Second

var lockScript, keepLockScript, installScript = script("lock"), script("keep_lock"), script("install")

// ErrBusy means that a rebuild had to give way: another has the lock, or the gate is in use.
var ErrBusy = errors.New("the gate is being rebuilt, or has changed since the snapshot")

// Rebuild replaces a sale's gate with one built from the stock database. It needs the gate to stay idle meanwhile.
func (g *Gate) Rebuild(ctx context.Context, sale string) error { return g.rebuild(ctx, sale, true) }

func (g *Gate) rebuild(ctx context.Context, sale string, replace bool) error {
	keys, token := g.keysOf(sale), rand.Text()
	lock, err := lockScript.Run(ctx, g.redis, []string{keys.queue, keys.gate, keys.lock}, token, lockLife.Milliseconds(), sale).Int64Slice()
	if errors.Is(err, redis.Nil) {
		return ErrBusy
	}
	if err != nil {
		return fmt.Errorf("lock the gate of %s: %w", sale, err)
	}
	born, changes, queued := lock[0], lock[1], lock[2]
	draft := draft{redis: g.redis, key: keys.gate + " draft " + token}
	ctx, release := g.keepLock(ctx, []string{keys.queue, keys.lock, draft.key}, token)
	defer release()
	exists := changes >= 0
	if exists && !replace {
		return nil
	}
	if queued > 0 && (exists || !g.allParked(ctx, sale, queued)) {
		return ErrBusy // the snapshot would not have them
	}

	// One snapshot of the stock database alone: two databases have no common moment.
	row, err := draft.load(ctx, stockapi.Snapshot.Call(ctx, g.config.Stock, stockapi.SnapshotQuery{Sale: sale, Epoch: born}))
	if err != nil {
		return fmt.Errorf("rebuild the gate of %s: %w", sale, err)
	}
	args := append([]any{token, born, changes, draft.length, "taken", row.Total - row.Available}, termsOf(row)...)
	if !exists && draft.undecided {
		args = append(args, "unverified", 1)
	}
	installed, err := installScript.Run(ctx, g.redis, []string{keys.queue, keys.gate, keys.lock, draft.key}, args...).Bool()
	if err != nil {
		return fmt.Errorf("install the gate of %s: %w", sale, err)
	}
	if !installed {
		return ErrBusy
	}
	if exists || draft.length > 0 {
		metrics.Rebuilds.Inc()
		slog.Info("gate rebuilt from the stock database", "sale", sale, "remaining", row.Available)
	}
	return nil
}

// keepLock renews the lock until release is called, which also drops a draft that was not installed.
func (g *Gate) keepLock(ctx context.Context, keys []string, token string) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for loop.Sleep(ctx, lockLife/4) == nil {
			if held, err := keepLockScript.Run(ctx, g.redis, keys, token, lockLife.Milliseconds()).Bool(); err == nil && !held {
				cancel()
			}
		}
	}()
	return ctx, func() {
		cancel()
		keepLockScript.Run(context.WithoutCancel(ctx), g.redis, keys, token, 0) // if this fails, both expire
	}
}

// allParked reports whether a sale's queued purchases all wait for a repair, which a missing gate must not.
func (g *Gate) allParked(ctx context.Context, sale string, queued int64) bool {
	open, err := g.OpenBatches(ctx, ShardOf(sale))
	for _, parked := range open {
		if parked.Stopped != "" {
			queued -= int64(parked.Batch.Filter(func(lot *batch.Lot, _ *batch.Purchase) bool { return lot.Terms.Sale == sale }).Len())
		}
	}
	return err == nil && queued <= 0
}
