package flow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"seckill/internal/batch"
	"seckill/orchestrator/dtmapi"
)

// Outcome is how a global transaction ended. It is the same whoever asks, and whenever.
type Outcome struct {
	Committed bool
	// Refusal is set if a branch refused. A rollback without one came from a timeout or a crash.
	Refusal *batch.Refusal
	// Ended is when DTM recorded a rollback, to the second.
	Ended time.Time
}

// The errors of Step that are not faults.
var (
	// ErrUnfinished means that DTM is still at work.
	ErrUnfinished = errors.New("the transaction has not ended yet")
	// ErrForceStopped means that an operator stopped the transaction. Only Conclude ends it.
	ErrForceStopped = errors.New("the transaction was force-stopped")
)

// Start runs a transaction that DTM has not heard of, and reports whether it committed at once.
// If not, nothing is known: DTM says FAILURE after one slow branch too. Step finds out.
func (f *Flows) Start(gid string, purchases batch.Batch) error {
	// With WaitResult, DTM answers success only after it has stored the status "succeed".
	if purchases[0].Terms.Mode == batch.TCC {
		return f.tcc(gid, purchases)
	}
	return f.saga(gid, purchases)
}

// Step moves a transaction on from wherever it stands. Call it until it returns no error.
// Any number of callers may do so, as long as a gid always comes with the same purchases.
func (f *Flows) Step(ctx context.Context, gid string, purchases batch.Batch) (Outcome, error) {
	transaction, err := f.config.DTM.Find(ctx, gid)
	var startErr error
	if err == nil && transaction.Status == dtmapi.Unknown {
		if startErr = f.Start(gid, purchases); startErr == nil {
			return Outcome{Committed: true}, nil
		}
		transaction, err = f.config.DTM.Find(ctx, gid)
	}
	if err == nil && transaction.Status == dtmapi.Prepared {
		// Nobody can tell which tries of this TCC have run, so it is never continued.
		if err = f.config.DTM.Abort(ctx, gid, "its settler stopped between the tries"); err == nil {
			transaction, err = f.config.DTM.Find(ctx, gid)
		}
	}
	switch {
	case err != nil:
		return Outcome{}, err
	case transaction.Status == dtmapi.Succeed:
		return Outcome{Committed: true}, nil
	case transaction.ForceStopped():
		return Outcome{}, ErrForceStopped
	case transaction.Status == dtmapi.Failed:
		return f.Conclude(ctx, gid)
	case transaction.Status == dtmapi.Unknown:
		return Outcome{}, errors.Join(errors.New("DTM did not store the transaction"), startErr)
	}
	// DTM doubles its wait after each error, without a cap, so it would sleep long after an outage.
	if next := transaction.NextCronTime; next != nil && time.Until(*next) > (retrySeconds+1)*time.Second {
		if err := f.config.DTM.RetryNow(ctx, gid); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{}, fmt.Errorf("%w: it is %s", ErrUnfinished, transaction.Status)
}
