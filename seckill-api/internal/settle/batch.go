package settle

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
)

// Settle gives every purchase of a batch its outcome, waiting out any outage. It may be called again
// for the same batch, from anywhere. It fails only if ctx ends or another settler adopts the batch.
func (s *Settler) Settle(ctx context.Context, sealed gate.Sealed) error {
	if _, already := s.running.LoadOrStore(sealed.GID, true); already {
		return nil
	}
	defer s.running.Delete(sealed.GID)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.keepClaim(ctx, sealed, cancel)

	began, log := time.Now(), slog.With("gid", sealed.GID)
	work := work{Settler: s, sealed: sealed, result: gate.Result{Failures: map[string]string{}, Suspects: map[string]bool{}}}
	err := work.run(ctx)
	if stopped, ok := errors.AsType[forceStopped](err); ok {
		log.Warn("a transaction was force-stopped; its batch stays queued until the sale is repaired", "stopped", string(stopped))
		return loop.Retry(ctx, log, func() error { return s.gate.Park(ctx, sealed, string(stopped)) })
	}
	if err != nil {
		return err
	}
	err = loop.Retry(ctx, log, func() error {
		more, err := s.gate.Finish(ctx, sealed, work.result)
		if more {
			s.Wake(sealed.Shard)
		}
		return err
	})
	if err == nil {
		s.report(ctx, sealed, work.result, time.Since(began))
	}
	return err
}

// keepClaim stops the work if another settler has adopted the batch. Two at once would do
// no harm, but each would abort the other's TCC.
func (s *Settler) keepClaim(ctx context.Context, sealed gate.Sealed, stop func()) {
	for loop.Sleep(ctx, gate.Lease/4) == nil {
		if ours, err := s.gate.Claim(ctx, sealed, s.name); err == nil && !ours {
			stop()
		}
	}
}

var ordered, failed, lost = metrics.Settled.WithLabelValues("ordered"), metrics.Settled.WithLabelValues("failed"), metrics.Settled.WithLabelValues("lost")

func (s *Settler) report(ctx context.Context, sealed gate.Sealed, result gate.Result, took time.Duration) {
	size := sealed.Batch.Len()
	metrics.BatchSize.Observe(float64(size))
	metrics.SettleTime.Observe(took.Seconds())
	ordered.Add(float64(size - len(result.Failures)))
	for _, reason := range result.Failures {
		if reason == batch.Lost {
			lost.Inc()
		} else {
			failed.Inc()
		}
	}
	for sale := range result.Suspects {
		s.Suspect(sale)
	}
	debug := slog.Default().Enabled(ctx, slog.LevelDebug)
	if !debug && len(result.Failures) == 0 {
		return
	}
	for lot, purchase := range sealed.Batch.All() {
		if reason, failed := result.Failures[purchase.ID]; failed {
			slog.Info("purchase failed", "sale", lot.Terms.Sale, "purchase", purchase.ID, "gid", sealed.GID, "reason", reason)
		} else if debug {
			slog.Debug("purchase ordered", "sale", lot.Terms.Sale, "purchase", purchase.ID, "gid", sealed.GID)
		}
	}
}
