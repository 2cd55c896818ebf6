package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
)

const (
	// A settler parks a stopped batch at its next look, so the audit can do without DTM's answer.
	askTimeout = time.Second
	// This is long enough for a settler to adopt a batch, and for a call to a branch to time out.
	maxResumeWait = 8 * time.Second
)

// checkBatches sorts the open batches into those in flight, those that were force-stopped, and those that an added branch holds up.
func (in *inspection) checkBatches(ctx context.Context) error {
	open, err := in.Gates.Queue.BatchesOf(ctx, in.sale.ID)
	if err != nil {
		return err
	}
	slices.SortFunc(open, func(a, b gate.Batch) int { return cmp.Compare(a.GID, b.GID) })
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for _, b := range open {
		if b.Trouble != "" { // Its purchases may have ended, while it still waits for a branch.
			if b.Purchases, err = in.Gates.Queue.StillQueued(ctx, in.sale.ID, b.Purchases); err != nil {
				return err
			}
		}
		// To wait with an undo after an operator's fail is no damage, until so many do that they begin to fill their route.
		if len(b.Purchases) == 0 && b.State == gate.Stopping && !b.ForceStopped && len(open) < gate.MaxOpenBatches/2 {
			continue
		}
		if b.State == gate.Running {
			transaction, err := in.DTM.Find(asking, b.GID)
			b.ForceStopped = err == nil && transaction.ForceStopped()
		}
		found := damage{gid: b.GID, purchases: b.Purchases.IDs(), figures: b.Trouble}
		branch, atAddedBranch := purchase.AddedKey(b.Step)
		switch in.moving = true; {
		case b.ForceStopped && atAddedBranch && b.State == gate.Stopping:
			found.diagnosis, found.branch = stoppedAtBranch, branch
		case b.ForceStopped && b.State != gate.Stopping:
			found.diagnosis, found.figures = parked, ""
		case b.ForceStopped:
			found.diagnosis = parked
		case atAddedBranch:
			found.diagnosis, found.branch = stuckAtBranch, branch
		default:
			in.inFlight[b.GID] = true
			continue
		}
		in.damage = append(in.damage, found)
	}
	return nil
}

// resume hands force-stopped batches back to the settlers, and gives the operator's remedy to every batch that waits
// for an added branch. It then waits a while for each to end, or to say what it is waiting for.
func (in *inspection) resume(ctx context.Context, todo plan) error {
	resumed := map[string]bool{}
	for deadline := time.Now().Add(maxResumeWait); time.Now().Before(deadline); {
		open, err := in.Gates.Queue.BatchesOf(ctx, in.sale.ID)
		waiting := false
		for _, b := range open {
			_, atAddedBranch := purchase.AddedKey(b.Step)
			isNamed := slices.ContainsFunc(todo[resume], func(found damage) bool { return found.gid == b.GID })
			if err == nil && (isNamed && b.State != gate.Stopping || atAddedBranch && in.remedy != "" && in.remedy != b.Remedy) {
				resumed[b.GID], b.Trouble, b.ForceStopped = true, "", b.ForceStopped || isNamed
				err = in.Settler.Resume(ctx, b, in.remedy)
			}
			waiting = waiting || resumed[b.GID] && b.Trouble == ""
		}
		if err != nil || !waiting {
			return err
		}
		if err := loop.Sleep(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}
