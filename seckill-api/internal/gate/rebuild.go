package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/metrics"
)

const (
	lockLife       = 3 * time.Second
	lockPoll       = 20 * time.Millisecond
	maxRebuildTime = 10 * time.Minute
)

var (
	lockScript     = script("lock", "record", "gate")
	keepLockScript = script("keep_lock")
	completeScript = script("complete", "record", "gate", "terms")

	// ErrBusy means that another process is rebuilding the gate, or that Redis changed under this rebuild.
	ErrBusy = errors.New("the gate is being rebuilt")
)

// Rebuilder brings gates in line with the stock database. A rebuild writes only the records that differ, each
// only if it has not changed meanwhile. So a gate that is ready goes on admitting while it is rebuilt.
type Rebuilder struct {
	store *store
	queue *Queue
}

func newRebuilder(s *store, queue *Queue) *Rebuilder { return &Rebuilder{store: s, queue: queue} }

// MakeReady returns once a sale's gate is ready, whether this process or another has rebuilt it.
// A gate is not ready if Redis has never had it, has lost it, or has failed over since it was built.
func (r *Rebuilder) MakeReady(ctx context.Context, sale string) error {
	return r.rebuildInTurn(ctx, sale, true)
}

// Rebuild rebuilds a sale's gate, after any rebuild that is under way.
func (r *Rebuilder) Rebuild(ctx context.Context, sale string) error {
	return r.rebuildInTurn(ctx, sale, false)
}

func (r *Rebuilder) rebuildInTurn(ctx context.Context, sale string, onlyIfNeeded bool) error {
	ctx, cancel := context.WithTimeout(ctx, maxRebuildTime)
	defer cancel()
	for {
		if err := r.rebuild(ctx, sale, onlyIfNeeded); !errors.Is(err, ErrBusy) {
			return err
		}
		if err := loop.Sleep(ctx, lockPoll); err != nil {
			return err
		}
	}
}

// TryRebuild is Rebuild, but gives way with ErrBusy to a rebuild that is under way.
func (r *Rebuilder) TryRebuild(ctx context.Context, sale string) error {
	ctx, cancel := context.WithTimeout(ctx, maxRebuildTime)
	defer cancel()
	return r.rebuild(ctx, sale, false)
}

func (r *Rebuilder) rebuild(ctx context.Context, sale string, onlyIfNeeded bool) error {
	token := rand.Text()
	lock, err := r.store.run(ctx, r.store.onGate(lockScript, sale, token, lockLife.Milliseconds(), sale, onlyIfNeeded)).StringSlice()
	switch {
	case err != nil:
		return fmt.Errorf("lock the gate of %s: %w", sale, err)
	case lock[0] == "ready":
		return nil
	case lock[0] == "locked":
		return ErrBusy
	case lock[0] == "no_shard":
		if err := r.store.openShard(ctx, ShardOf(sale)); err != nil {
			return err
		}
		return r.rebuild(ctx, sale, onlyIfNeeded)
	}
	master, version := lock[3], lock[4]
	release := r.keepLock(ctx, sale, token)
	defer release()

	c := &comparison{Rebuilder: r, sale: sale, token: token, isEmpty: lock[0] == "empty", began: number(lock[1]), epoch: number(lock[2])}
	if err := c.run(ctx); err != nil {
		return fmt.Errorf("rebuild the gate of %s: %w", sale, err)
	}
	if err := c.adoptOldGate(ctx); err != nil {
		return fmt.Errorf("upgrade the gate of %s: %w", sale, err)
	}
	if err := r.store.deliverBlocks(ctx, ShardOf(sale)); err != nil {
		return err
	}
	completed, err := r.store.run(ctx, r.store.onGate(completeScript, sale, append([]any{token, master, version}, termArguments(c.row)...)...)).Bool()
	if err != nil {
		return fmt.Errorf("complete the gate of %s: %w", sale, err)
	}
	if !completed {
		return ErrBusy
	}
	if !c.isEmpty || !c.inQueue.isEmpty() || !c.inSnapshot.isEmpty() {
		metrics.Rebuilds.Inc()
		slog.Info("gate rebuilt from the stock database", "sale", sale, "corrections", c.corrected)
	}
	return nil
}

// keepLock renews the lock until release is called. A rebuild that has lost it finds out at its next write.
func (r *Rebuilder) keepLock(ctx context.Context, sale, token string) (release func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for loop.Sleep(ctx, lockLife/4) == nil {
			r.store.run(ctx, r.store.onGate(keepLockScript, sale, token, lockLife.Milliseconds()))
		}
	}()
	return func() {
		cancel()
		r.store.run(context.WithoutCancel(ctx), r.store.onGate(keepLockScript, sale, token, 0)) // If this fails, the lock lapses.
	}
}
