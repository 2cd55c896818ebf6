// Package loop is the waiting and repeating that background work is made of.
package loop

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/time/rate"
)

const (
	firstPause = 10 * time.Millisecond
	// The pause is capped low, so that work resumes soon after an outage of any length.
	maxPause    = 500 * time.Millisecond
	logInterval = 10 * time.Second
)

// Sleep waits for d, and returns an error if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Retry calls try until it succeeds. It fails only when ctx ends. It logs once the trouble has lasted a while.
func Retry(ctx context.Context, log *slog.Logger, try func() error) error {
	complain := rate.Sometimes{Interval: logInterval}
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := try()
		if err == nil {
			return nil
		}
		if pause == maxPause {
			complain.Do(func() { log.Warn("delayed, and trying again", "error", err) })
		}
		if err := Sleep(ctx, pause/2+rand.N(pause/2)); err != nil { //nolint:gosec // jitter
			return err
		}
	}
}

// Every loop counts its intervals from this moment, so loops whose intervals divide one another wake together.
// Waking costs an idle process more than its polls do.
var firstBeat = time.Now()

// Every calls step at once, then once each interval and whenever wake fires, until ctx ends. wake may be nil.
func Every(ctx context.Context, name string, interval time.Duration, wake <-chan struct{}, step func(context.Context) error) {
	complain := rate.Sometimes{Interval: logInterval}
	for {
		beat := time.After(interval - time.Since(firstBeat)%interval)
		if err := step(ctx); err != nil && ctx.Err() == nil {
			complain.Do(func() { slog.Warn("delayed, and trying again", "work", name, "error", err) })
		}
		select {
		case <-beat:
		case <-wake:
		case <-ctx.Done():
			return
		}
	}
}
