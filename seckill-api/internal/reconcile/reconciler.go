// Package reconcile keeps each live sale's gate in step with the stock database, while the sale is busy.
// A gate that offers too much shows itself by refusals. One that offers too little, or has missed a close, would never be noticed.
package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

const (
	roundInterval = time.Second
	// A round checks the sales that this process is selling, and this many more of each shard, in turn.
	salesPerShard = 4
	// One gate that is not ready means that Redis has lost its data or failed over, so the others are in the same state.
	salesPerShardInRecovery = 32
	busySalesPerRound       = 8
)

// Reconciler is one process's reconciler. Any number may run.
type Reconciler struct {
	*Mender
	// endOrphans ends a sale's half-done transactions that have lost their settler. It reports false while one is still running.
	endOrphans func(ctx context.Context, sale, mark string) (bool, error)
	retention  time.Duration
	cursor     gate.LiveCursor
	recovering bool
	// busySales counts this round's sales whose gates differ from their rows by no more than what is queued.
	busySales int

	// Each kind of job has workers of its own, so that slow ones of one kind hold up no other.
	building, mending, clearing, surveying *jobs
}

// New returns a reconciler. A gate goes once its sale has been over, or unused, for retention.
func New(mender *Mender, endOrphans func(context.Context, string, string) (bool, error), retention time.Duration) *Reconciler {
	return &Reconciler{
		Mender: mender, endOrphans: endOrphans, retention: retention,
		building: newJobs("build of a gate"), mending: newJobs("mending of a gate"),
		clearing: newJobs("ending of half-done transactions"), surveying: newJobs("survey of the sales"),
	}
}

// Run reconciles until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	loop.Every(ctx, "check of the gates", roundInterval, nil, r.round)
	for _, kind := range []*jobs{r.building, r.mending, r.clearing, r.surveying} {
		kind.running.Wait()
	}
}

func (r *Reconciler) round(ctx context.Context) error {
	perShard := salesPerShard
	if r.recovering {
		perShard = salesPerShardInRecovery
	}
	sales, incomplete, listErr := r.gates.Rebuilder.NextLive(ctx, &r.cursor, perShard)
	r.recovering, r.busySales = len(incomplete) > 0, 0
	if len(incomplete) > 0 {
		r.surveying.start(ctx, "", func() error { return r.survey(ctx, incomplete) })
	}
	sales = append(sales, r.gates.Sales.TakeUsed()...)
	slices.Sort(sales)
	// The gates are read first, so that each row is at least as new as its gate.
	states, statesErr := r.gates.Sales.States(ctx, slices.Compact(sales)...)
	if len(states) == 0 {
		return errors.Join(listErr, statesErr)
	}
	balance, err := stockapi.ReadBalance.Call(ctx, r.databases.Stock, stockapi.BalanceQuery{Sales: slices.Collect(maps.Keys(states))})
	if err != nil {
		return err
	}
	errs := []error{listErr, statesErr}
	for id, state := range states {
		row, exists := balance.Sales[id]
		if !exists || r.gates.Sales.Retired(row) && state.Queued == 0 {
			errs = append(errs, r.gates.Rebuilder.Retire(ctx, id, state, time.Time{}))
		} else {
			errs = append(errs, r.check(ctx, row, state))
		}
	}
	return errors.Join(errs...)
}

// check does what is quick at once, and leaves the rest to a job.
func (r *Reconciler) check(ctx context.Context, row stockapi.Sale, state gate.State) error {
	r.recovering = r.recovering || !state.Ready || state.Orphans != ""
	if !state.Ready {
		r.building.start(ctx, row.ID, func() error { return r.gates.Rebuilder.MakeReady(ctx, row.ID) })
		return nil
	}
	if state.Orphans != "" {
		r.clearing.start(ctx, row.ID, func() error { return r.clearOrphans(ctx, row.ID, state) })
	}
	hasWrongTerms := len(state.WrongTerms(row)) > 0
	if hasWrongTerms && row.Epoch >= state.Epoch {
		if err := r.gates.Sales.Overwrite(ctx, row, state); err != nil {
			return err
		}
	}
	switch {
	case needsRebuild(row, state) || r.isWorthMeasuring(row, state):
		r.mending.start(ctx, row.ID, func() error { return r.mendIfWrong(ctx, row.ID) })
	case hasWrongTerms || state.Queued > 0 || state.Orphans != "":
	case row.Closed || row.EndedBefore(state.Now):
		return r.gates.Rebuilder.Retire(ctx, row.ID, state, row.EndsAt.Add(r.retention))
	case state.Now.Sub(state.Touched) > r.retention:
		return r.gates.Rebuilder.Retire(ctx, row.ID, state, time.Time{})
	}
	return nil
}

// isWorthMeasuring is measure's test without its allowances, which take more reads. A difference that the queue
// explains is a drift only if some purchases are stuck, so a round follows up only a few of those.
func (r *Reconciler) isWorthMeasuring(row stockapi.Sale, state gate.State) bool {
	differs := false
	for _, offer := range row.Offers() {
		held, units := offer.Total-offer.Available, state.Units[offer.ID]
		if held > units.Taken || held < units.Taken-units.Queued {
			return true
		}
		differs = differs || held != units.Taken
	}
	if differs {
		r.busySales++
	}
	return differs && r.busySales <= busySalesPerRound
}

// clearOrphans mends the gate before it clears the mark, because the mark tells the audit that this work is not yet done.
func (r *Reconciler) clearOrphans(ctx context.Context, sale string, state gate.State) error {
	if done, err := r.endOrphans(ctx, sale, state.Orphans); !done || err != nil {
		return err
	}
	if err := r.mendIfWrong(ctx, sale); err != nil {
		return err
	}
	return r.gates.Rebuilder.ClearOrphans(ctx, sale, state)
}
