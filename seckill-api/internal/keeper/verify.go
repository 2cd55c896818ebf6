package keeper

import (
	"context"
	"log/slog"
)

// verification is one call of Verify, for the gate of one epoch.
type verification struct {
	epoch int64
	done  chan struct{}
	err   error
}

// verified reports whether a sale has been verified in this epoch, and starts that if need be.
// It never waits: a scan of a large sale, or a stuck transaction, must not hold up the other gates.
func (k *Keeper) verified(ctx context.Context, sale string, epoch int64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if last := k.verifications[sale]; last != nil {
		select {
		case <-last.done:
		default:
			return false
		}
		if last.err == nil && last.epoch == epoch {
			return true
		}
	}
	next := &verification{epoch: epoch, done: make(chan struct{})}
	k.verifications[sale] = next
	k.verifying.Go(func() {
		next.err = k.Verify(ctx, sale)
		close(next.done)
		if next.err == nil {
			k.wakeUp()
		} else if ctx.Err() == nil {
			slog.Warn("delayed, and trying again", "work", "verification", "sale", sale, "error", next.err)
		}
	})
	return false
}
