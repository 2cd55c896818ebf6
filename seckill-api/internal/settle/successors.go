package settle

import (
	"context"
	"strconv"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/seckill-api/internal/gate"
)

const (
	// Eight parts at a time find one purchase among a thousand in four rounds.
	narrowingParts = 8
	// From the second rerun on there is a pause, which grows, so that an outage does not fill DTM with attempts.
	rerunPause, maxPauseAtAddedBranch, maxPause = time.Second, 8 * time.Second, 2 * time.Second
	// So many interruptions in a row are more than bad luck.
	maxQuietReruns = 2
)

func (s *Settler) usesAddedBranch(purchases batch.Batch) bool {
	// The purchases of a sealed batch share a route, so the first speaks for all.
	return len(purchases) > 0 && len(s.transactions.Added(&purchases[0], &purchases[0].Purchases[0])) > 0
}

// insteadOfRunning returns an empty result if the batch can run as one transaction, or already does. If not, it parts the batch.
func (a *attempt) insteadOfRunning(ctx context.Context, isFresh bool) (result gate.Result, _ error) {
	kindOf := func(lot *batch.Lot, purchase *batch.Purchase) string {
		if added := a.transactions.Added(lot, purchase); len(added) > 0 {
			return string(lot.Terms.Mode) + " " + strings.Join(added, "\x00")
		}
		return string(lot.Terms.Mode)
	}
	first := kindOf(&a.Purchases[0], &a.Purchases[0].Purchases[0])
	isMixed := len(a.Purchases.Filter(func(lot *batch.Lot, purchase *batch.Purchase) bool { return kindOf(lot, purchase) != first })) > 0
	missing, isMissing := a.transactions.MissingBranch(a.Purchases)
	// The gate only estimates a batch's size. With one lot and no more than that estimate, it cannot be far off.
	tooLarge := a.Purchases.Len() > 1 && (len(a.Purchases) > 1 || !isFresh) && len(jsonx.Marshal(a.Purchases)) > batch.MaxBytes
	if !isMixed && !isMissing && !tooLarge {
		return result, nil
	}
	if !isFresh { // A process with other settings may have started it whole.
		if known, err := a.transactions.Known(ctx, a.GID); known || err != nil {
			return result, err
		}
	}
	switch {
	case isMixed:
		for _, part := range a.Purchases.Partition(kindOf) {
			result.Successors = append(result.Successors, a.byMembers("p", part))
		}
		return result, nil
	case tooLarge:
		return gate.Result{Successors: a.narrow()}, nil
	}
	// An operator may have failed them all meanwhile, and then nothing needs the branch.
	result, open, err := a.evidence(ctx, a.Purchases)
	if err != nil || open.Len() > 0 {
		return gate.Result{}, missingBranchError(missing)
	}
	return result, nil
}

// byMembers makes a successor whose purchases do not follow from the parent's outcome alone, so its gid names them.
func (a *attempt) byMembers(kind string, purchases batch.Batch) gate.Successor {
	return gate.Successor{GID: childGID(a.GID, kind+digest(purchases.IDs()...)), Purchases: purchases}
}

// narrow parts the purchases by position, not by id: after Redis has lost a record, a batch can hold one purchase twice.
func (a *attempt) narrow() (parts []gate.Successor) {
	size, position := a.Purchases.Len(), -1
	for i, part := range a.Purchases.Partition(func(*batch.Lot, *batch.Purchase) string {
		position++
		return strconv.Itoa(position * narrowingParts / size)
	}) {
		parts = append(parts, gate.Successor{GID: childGID(a.GID, strconv.Itoa(i+1)), Purchases: part})
	}
	return parts
}

// splitOff gives the purchases that a refusal names another try, after the others.
// If one of the others fails after all, its units may serve them.
func (a *attempt) splitOff(refusal batch.Refusal) []gate.Successor {
	others := a.Purchases.Filter(func(_ *batch.Lot, purchase *batch.Purchase) bool { return !names(refusal, purchase.ID) })
	named := a.Purchases.Filter(func(_ *batch.Lot, purchase *batch.Purchase) bool { return names(refusal, purchase.ID) })
	last := childGID(a.GID, "b")
	return []gate.Successor{{GID: childGID(a.GID, "a"), Purchases: others, Next: last}, {GID: last, Purchases: named, Delay: gate.Lease}}
}

// rerun runs the same purchases again. Those that are interrupted again and again are shown as stuck.
func (a *attempt) rerun(step, cause string, atAddedBranch bool) []gate.Successor {
	again := gate.Successor{GID: childGID(a.GID, "r"), Purchases: a.Purchases, Progress: gate.Progress{Reruns: a.Reruns + 1}}
	again.Delay = min(time.Duration(a.Reruns)*rerunPause, maxPause)
	if atAddedBranch { // There may be hundreds of these, each set aside with one purchase.
		again.Delay = min(time.Duration(2*a.Reruns)*rerunPause, maxPauseAtAddedBranch)
	}
	if a.Reruns >= maxQuietReruns || atAddedBranch && (a.Reruns > 0 || time.Since(a.began) > stuckAfter) {
		again.Progress.Trouble = troubleText("its transaction is rolled back again and again: " + cause)
		again.Progress.Step, again.Progress.Aside = step, atAddedBranch
		if a.Trouble == "" {
			a.reportStuck(again.Progress)
		}
	}
	return []gate.Successor{again}
}
