package settle

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

var validReason = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// gateMistakes are the reasons that a right gate would have given itself.
var gateMistakes = map[string]bool{
	string(problem.SoldOut): true, string(problem.NotEnoughStock): true, string(problem.LimitReached): true,
	batch.Duplicate: true, batch.Lost: true,
}

var errUndecided = errors.New("another transaction has some of the purchases, and has not ended")

// refused ends the purchases of a transaction in which every one is at fault.
func (w *work) refused(ctx context.Context, gid string, purchases batch.Batch, refusal batch.Refusal) error {
	reasons := batch.Refusal{}
	for lot, purchase := range purchases.All() {
		reason := refusal[purchase.ID]
		if !validReason.MatchString(reason) {
			reason = batch.Refused
		}
		reasons[purchase.ID] = reason
		if gateMistakes[reason] {
			w.result.Suspects[lot.Terms.Sale] = true
		}
		if reason == batch.Lost {
			w.result.Failures[purchase.ID] = reason
		}
	}
	kept := purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return reasons[p.ID] != batch.Lost })
	failing := kept.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return reasons[p.ID] != batch.Duplicate })

	// The stock database has the last word, and has it before the buyer hears anything: a row
	// there, ours or another transaction's, is what keeps the purchase from ending twice.
	vanished := false
	err := loop.Retry(ctx, slog.With("gid", gid), func() error {
		if len(failing) > 0 {
			if _, err := stockapi.Fail.Call(ctx, w.ledger.Stock, stockapi.Failure{GID: gid, Batch: failing, Reasons: reasons}); err != nil {
				return err
			}
		}
		var err error
		vanished, err = w.adoptOutcomes(ctx, kept)
		return err
	})
	if err == nil && vanished { // the other transaction was rolled back, so they are ours to run after all
		return w.halve(ctx, gid, purchases)
	}
	return err
}

// adoptOutcomes takes the purchases' outcomes from the databases, and reports whether any has no row there.
func (w *work) adoptOutcomes(ctx context.Context, purchases batch.Batch) (vanished bool, _ error) {
	stored, err := w.ledger.Find(ctx, stockapi.Keys(purchases))
	if err != nil {
		return false, err
	}
	found := map[string]bool{}
	for _, purchase := range stored {
		found[purchase.ID] = true
		if purchase.Status == shopapi.Queued {
			return false, errUndecided
		}
		if purchase.Status == shopapi.Failed {
			w.result.Failures[purchase.ID] = purchase.Reason
		}
	}
	missing := slices.DeleteFunc(purchases.IDs(), func(id string) bool { return found[id] })
	if len(missing) == 0 {
		return false, nil
	}
	// An order without its hold is damage for the audit to name, but the buyer does have the order.
	ordered, err := orderapi.Existing.Call(ctx, w.ledger.Orders, missing)
	return len(ordered) < len(missing), err
}
