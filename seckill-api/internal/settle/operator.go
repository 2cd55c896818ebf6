package settle

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/orchestrator/flow"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// A settler may take the purchase's hold again between two of Fail's steps, but not this often.
const maxFailRounds = 8

var errOrdered = problem.New(problem.Conflict, "the purchase has become an order; cancel or refund that")

// Stuck lists a sale's queued purchases that make no progress, oldest first.
func (s *Settler) Stuck(ctx context.Context, sale string) (stuck []shopapi.StuckPurchase, _ error) {
	batches, err := s.queue.StuckBatchesOf(ctx, sale)
	for _, b := range batches {
		if err == nil {
			b.Purchases, err = s.queue.StillQueued(ctx, sale, b.Purchases)
		}
		branch, isAdded := purchase.AddedKey(b.Step)
		if !isAdded {
			branch = ""
		}
		for lot, p := range b.Purchases.All() {
			stuck = append(stuck, shopapi.StuckPurchase{
				ID: p.ID, Buyer: p.Buyer, Quantity: p.Quantity, AdmittedAt: time.UnixMilli(lot.AdmittedAt(p)).UTC(),
				GID: b.GID, Branch: branch, Why: b.Trouble,
			})
		}
	}
	slices.SortFunc(stuck, shopapi.StuckPurchase.Compare)
	return stuck, err
}

// Fail ends a queued purchase as failed, for an operator. It does not wait for an added branch, whose undo the
// settler goes on sending. To fail a purchase that has failed changes nothing.
func (s *Settler) Fail(ctx context.Context, sale, id string, by stockapi.Author) (none shopapi.Purchase, _ error) {
	one, err := s.findPurchase(ctx, sale, id)
	if err != nil {
		return none, err
	}
	for range maxFailRounds {
		stored, err := s.databases.Find(ctx, stockapi.Keys(one))
		switch {
		case err != nil:
		case len(stored) == 0: // From now on, the stock database refuses the purchase to any transaction.
			_, err = stockapi.Fail.Call(ctx, s.databases.Stock, stockapi.Failure{Batch: one, Reasons: batch.Refusal{id: batch.Stopped}})
		case stored[0].Status == shopapi.Queued:
			err = s.abandon(ctx, sale, stored[0].GID)
		case stored[0].Status == shopapi.Ordered:
			return none, errOrdered
		default:
			slog.Info("purchase failed", "sale", sale, "purchase", id, "reason", stored[0].Reason, "actor", by.Actor)
			err = s.queue.Finish(ctx, gate.ShardOf(sale), "", gate.Result{Failed: one, Reasons: batch.Refusal{id: stored[0].Reason}})
			if err == nil && stored[0].Reason == batch.Stopped {
				_, err = orderapi.RecordAction.Call(ctx, s.databases.Orders, orderapi.Action{
					Type: orderapi.EventPurchaseStopped, Sale: sale, Cause: orderapi.Cause(by), Data: map[string]string{"id": id, "sale_id": sale},
				})
			}
			return stored[0], err
		}
		if err != nil {
			return none, err
		}
	}
	return none, problem.New(problem.Unavailable, "the purchase's transaction did not let go of it; audit the sale, and send the request again")
}

// findPurchase looks in the queue, and then in the stock database, where the purchase is once it has left the queue.
func (s *Settler) findPurchase(ctx context.Context, sale, id string) (one batch.Batch, _ error) {
	err := s.queue.EachQueued(ctx, sale, func(purchases batch.Batch) error {
		if found := purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return p.ID == id }); len(found) > 0 {
			one = found[:1]
		}
		return nil
	})
	if err != nil || one != nil {
		return one, err
	}
	return stockapi.FindPurchase.Call(ctx, s.databases.Stock, stockapi.Key{SaleID: sale, ID: id})
}

// abandon takes a transaction's holds and orders back. Its batch is told first, because
// on an unmodified DTM its settler would take the stop for an operator's force stop.
func (s *Settler) abandon(ctx context.Context, sale, gid string) error {
	open, err := s.queue.Batch(ctx, gate.ShardOf(sale), gid)
	if err == nil {
		err = s.Resume(ctx, open, open.Remedy)
	}
	if errors.Is(err, gate.ErrGone) { // No settler will send the added branches' undos, so they get one try now.
		_, _ = s.stop(ctx, gid)
	} else if err != nil {
		return err
	}
	outcome, err := s.stop(ctx, gid, purchase.SkipAdded)
	if _, committing := errors.AsType[*flow.UnfinishedError](err); committing || outcome.Result == flow.Committed {
		return errOrdered
	}
	if errors.Is(err, flow.ErrUnknown) {
		return problem.New(problem.Conflict, "the purchase's hold belongs to no transaction that DTM knows; repair the sale")
	}
	return err
}

// Resume has the settlers stop a batch's transaction, undo it and run its purchases again, unless buyers can
// already see its orders. It takes up a parked batch too.
func (s *Settler) Resume(ctx context.Context, b gate.Batch, remedy batch.Remedy) error {
	progress := b.Progress
	if b.State == gate.Parked || remedy != b.Remedy {
		progress.Trouble, progress.Step = "", ""
	}
	progress.State, progress.Remedy = gate.Stopping, remedy
	_, err := s.queue.SetProgress(ctx, b, progress)
	return err
}

// StopIfAtAddedBranch is for a transaction whose batch Redis has lost. DTM would go on calling a branch that
// fails, and with no batch nothing would narrow the transaction down. Once it is undone, its buyers send again.
func (s *Settler) StopIfAtAddedBranch(ctx context.Context, gid string, began time.Time) error {
	if time.Since(began) < stuckAfter {
		return nil
	}
	_, err := s.transactions.Conclude(ctx, gid)
	unfinished, isUnfinished := errors.AsType[*flow.UnfinishedError](err)
	if !isUnfinished {
		return err
	}
	if _, atAddedBranch := purchase.AddedKey(unfinished.Step); !atAddedBranch || unfinished.Op == barrierapi.Confirm {
		return nil
	}
	return s.transactions.Stop(ctx, gid)
}
