package settle

import (
	"context"
	"errors"
	"log/slog"
	"regexp"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/internal/problem"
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
		stored, err := w.ledger.Find(ctx, stockapi.Keys(kept))
		for _, purchase := range stored {
			switch purchase.Status {
			case shopapi.Queued:
				return errUndecided
			case shopapi.Failed:
				w.result.Failures[purchase.ID] = purchase.Reason
			case shopapi.Ordered:
			}
		}
		vanished = len(stored) < kept.Len()
		return err
	})
	if err == nil && vanished { // the other transaction was rolled back, so they are ours to run after all
		return w.halve(ctx, gid, purchases)
	}
	return err
}
