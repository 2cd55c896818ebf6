package settle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/loop"
	"seckill/internal/redact"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
)

const (
	// By this time DTM has called a failing branch at least twice.
	stuckAfter = 4 * time.Second
	// After a rollback the settler repeats each undo, since the reply says which purchases were refused and why. If the
	// branch took DTM's undo and fails only the repeat, nothing is left undone, so after this long we do without the reasons.
	repeatedUndoPatience = 10 * time.Second
	asidePause           = 1500 * time.Millisecond
	maxTroubleBytes      = 400
)

// afterDelay decides what a step without an outcome means. It returns nil if this settler can do no more for the batch.
//
// An outage fails nobody and changes nothing: the batch is only shown as stuck. A saga that waits for the action of an
// added branch is stopped, so that it can be narrowed down to the purchases that the branch has trouble with.
func (a *attempt) afterDelay(ctx context.Context, delay error) error {
	step, op := waitingAt(delay)
	_, atAddedBranch := purchase.AddedKey(step)
	waited, progress := time.Since(a.began), a.Progress
	switch {
	case errors.Is(delay, flow.ErrForceStopped):
		progress.State, progress.ForceStopped, progress.Aside = gate.Parked, true, true
		progress.Trouble = "its transaction was force-stopped, and waits for a repair of the sale"
	case waited < stuckAfter && !a.ForceStopped && a.Remedy == "" && a.Trouble == "":
		return delay
	case a.isGone.Load():
		return nil // The reconciler ends what Redis no longer knows of.
	case a.State == gate.Running && atAddedBranch && op == barrierapi.Action && a.Purchases.Len() > 1 && !a.isCrowded.Load():
		progress.State = gate.Stopping
	default:
		progress.Trouble, progress.Step, progress.Aside = troubleText(delay.Error()), step, atAddedBranch
	}
	if undo, failed := errors.AsType[*flow.UndoError](delay); failed && atAddedBranch && undo.Repeated && waited > repeatedUndoPatience {
		a.skipped = append(a.skipped, flow.Skip(step))
	}
	if atAddedBranch && op == barrierapi.Confirm && !a.hasTold { // The orders are confirmed first, and their buyers need not wait.
		result, open, err := a.evidence(ctx, a.Purchases)
		a.hasTold = err == nil && a.queue.Finish(ctx, a.Shard, "", result) == nil && len(open) == 0
	}
	if err := a.record(ctx, progress); err != nil {
		return errors.Join(delay, err)
	}
	if a.Aside && a.State != gate.Parked {
		_ = loop.Sleep(ctx, asidePause) // The caller finds out if ctx has ended.
	}
	return delay
}

// record stores how the batch stands, and learns what an operator has asked for meanwhile.
func (a *attempt) record(ctx context.Context, progress gate.Progress) error {
	stored, err := a.queue.Progress(ctx, a.Shard, a.GID)
	// An error's text may differ at each try, so only the first for a step is stored.
	isNews := progress.State != a.State || progress.Step != a.Step || (progress.Trouble == "") != (a.Trouble == "")
	if err == nil && stored == a.Progress && isNews {
		stored, err = a.queue.SetProgress(ctx, a.Batch, progress)
	}
	if errors.Is(err, gate.ErrGone) {
		stored, err = progress, nil
	}
	if err != nil {
		return err
	}
	if stored.Trouble != "" && stored.Trouble != a.Trouble {
		a.reportStuck(stored)
	}
	a.Progress = stored
	a.isAside.Store(stored.Aside)
	return nil
}

// amendments are for the undos that this settler sends itself.
func (a *attempt) amendments() []flow.Amendment {
	return append(slices.Clip(a.skipped), a.transactions.Remedy(a.Remedy))
}

// missingBranchError is for purchases whose sale requires a branch that this process has no URL for.
type missingBranchError string

func (key missingBranchError) Error() string {
	return fmt.Sprintf("the sale requires the branch %q, and no --branch has that key", string(key))
}

func waitingAt(delay error) (step string, op barrierapi.Op) {
	if unfinished, ok := errors.AsType[*flow.UnfinishedError](delay); ok {
		return unfinished.Step, unfinished.Op
	}
	if undo, ok := errors.AsType[*flow.UndoError](delay); ok {
		return undo.Step, undo.Op
	}
	if key, ok := errors.AsType[missingBranchError](delay); ok {
		return purchase.AddedStep(string(key)), ""
	}
	return "", ""
}

func troubleText(text string) string { return fmt.Sprintf("%.*s", maxTroubleBytes, redact.URLs(text)) }
