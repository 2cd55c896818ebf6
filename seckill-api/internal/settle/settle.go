package settle

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"seckill/internal/loop"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/purchase"
)

// Settler settles batches.
type Settler struct {
	queue        *gate.Queue
	transactions *purchase.Transactions
	databases    outcomes.Finder
	name         string
	// running has the gids of the batches that are being settled here.
	running    sync.Map
	background sync.WaitGroup
}

// New returns a settler.
func New(queue *gate.Queue, transactions *purchase.Transactions, databases outcomes.Finder) *Settler {
	return &Settler{queue: queue, transactions: transactions, databases: databases, name: rand.Text()}
}

// Here is the Carrier that settles a batch in this process.
func (s *Settler) Here(ctx context.Context, b gate.Batch) (func(time.Duration), error) {
	ended := make(chan struct{})
	s.background.Go(func() {
		defer close(ended)
		_ = s.Settle(ctx, b) // It fails only if the batch is now another's.
	})
	return func(patience time.Duration) {
		select {
		case <-ended:
		case <-time.After(patience):
		}
	}, nil
}

// attempt is one settler's work on one batch.
type attempt struct {
	*Settler
	gate.Batch
	log   *slog.Logger
	began time.Time
	// skipped has the added branches whose undo need not be repeated.
	skipped []flow.Amendment
	// hasTold is set once the gate has every outcome, though the transaction has not ended.
	hasTold bool
	// These are shared with keepClaim. A batch is gone once another has finished it, or Redis has lost it.
	isAside, isCrowded, isGone atomic.Bool
}

// Settle follows a batch's transaction to its end, through any outage, and finishes the batch. It may be called
// again for the same batch, from anywhere. It fails only if ctx ends or another settler adopts the batch.
func (s *Settler) Settle(ctx context.Context, b gate.Batch) error {
	if _, already := s.running.LoadOrStore(b.GID, true); already {
		return nil
	}
	defer s.running.Delete(b.GID)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attempt{Settler: s, Batch: b, log: slog.With("gid", b.GID), began: time.Now()}
	go a.keepClaim(ctx, cancel)

	var result gate.Result
	err := loop.Retry(ctx, a.log, func() (err error) {
		if result, err = a.step(ctx); err != nil {
			err = a.afterDelay(ctx, err)
		}
		return err
	})
	if err != nil || result.IsEmpty() {
		return err
	}
	if err := loop.Retry(ctx, a.log, func() error { return s.queue.Finish(ctx, b.Shard, b.GID, result) }); err != nil {
		return err
	}
	a.report(ctx, result)
	return nil
}

// step does what the batch's state calls for. An error means that the transaction has no outcome yet.
func (a *attempt) step(ctx context.Context) (gate.Result, error) {
	switch a.State {
	case gate.Parked:
		return gate.Result{}, nil
	case gate.Stopping:
		outcome, err := a.stop(ctx, a.GID, a.amendments()...)
		if err == nil {
			return a.resultOf(ctx, outcome)
		}
		if !errors.Is(err, flow.ErrUnknown) { // What has not been started cannot be stopped.
			return gate.Result{}, err
		}
	case gate.Running:
	}
	return a.run(ctx)
}

func (a *attempt) run(ctx context.Context) (gate.Result, error) {
	isFresh := a.Fresh
	a.Fresh = false
	if instead, err := a.insteadOfRunning(ctx, isFresh); err != nil || !instead.IsEmpty() {
		return instead, err
	}
	if isFresh && a.transactions.Start(ctx, a.GID, a.Purchases) == nil {
		return gate.Result{Ordered: a.Purchases}, nil
	}
	outcome, err := a.transactions.Advance(ctx, a.GID, a.Purchases, a.amendments()...)
	if err != nil {
		return gate.Result{}, err
	}
	return a.resultOf(ctx, outcome)
}

// stop ends a transaction as soon as it can: by undoing it, unless it is past its point of no return.
func (s *Settler) stop(ctx context.Context, gid string, amendments ...flow.Amendment) (flow.Outcome, error) {
	if err := s.transactions.Stop(ctx, gid); err != nil && !errors.Is(err, flow.ErrCannotStop) {
		return flow.Outcome{}, err
	}
	return s.transactions.Conclude(ctx, gid, amendments...)
}

// keepClaim stops the work if another settler has adopted the batch. Two at once would do no harm,
// but each would abort the other's TCC. A batch that is set aside has a longer lease, because there may be many.
func (a *attempt) keepClaim(ctx context.Context, stop func()) {
	for lease := gate.Lease; loop.Sleep(ctx, lease/4) == nil; {
		if a.isAside.Load() {
			lease = 4 * gate.Lease
		}
		crowded, err := a.queue.Claim(ctx, a.Shard, a.GID, a.name, lease)
		if errors.Is(err, gate.ErrTaken) {
			stop()
		}
		a.isCrowded.Store(crowded)
		a.isGone.Store(errors.Is(err, gate.ErrGone))
	}
}
