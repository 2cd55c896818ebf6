package settle

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

var validReason = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// resultOf says what a transaction's outcome means for each of its purchases.
func (a *attempt) resultOf(ctx context.Context, outcome flow.Outcome) (gate.Result, error) {
	if outcome.Result == flow.Committed {
		return gate.Result{Ordered: a.Purchases}, nil
	}
	_, atAddedBranch := purchase.AddedKey(outcome.Step)
	named := a.Purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return names(outcome.Refusal, p.ID) }).Len()
	size := a.Purchases.Len()
	allAtFault := outcome.Result == flow.Refused && (named == size || size == 1)

	// Even after an interruption some may have ended: an operator has failed them, or another transaction has had them.
	judge := a.evidence
	if allAtFault {
		judge = func(ctx context.Context, _ batch.Batch) (gate.Result, batch.Batch, error) {
			return a.refuseAll(ctx, outcome)
		}
	}
	result, open, err := judge(ctx, a.Purchases)
	if err != nil {
		return gate.Result{}, err
	}
	canNarrow := size > 1 && !a.isCrowded.Load()
	switch {
	case open.Len() == 0:
	case open.Len() < size:
		result.Successors = []gate.Successor{a.byMembers("e", open)}
	case outcome.Result == flow.Refused && !allAtFault && named > 0:
		result.Successors = a.splitOff(outcome.Refusal)
	case outcome.Result == flow.Refused && !allAtFault,
		outcome.Result == flow.Interrupted && canNarrow && (atAddedBranch || outcome.Step != "" && a.Reruns >= maxQuietReruns):
		result.Successors = a.narrow()
	default:
		result.Successors = a.rerun(outcome.Step, outcome.String(), atAddedBranch)
	}
	metrics.Compensations.WithLabelValues(string(a.Purchases[0].Terms.Mode), string(outcome.Result)).Inc()
	return result, nil
}

// ownReasons say something about the sale, the settler or an operator, which an added branch cannot know.
var ownReasons = []string{
	batch.Lost, batch.Duplicate, batch.Stopped, string(problem.SoldOut), string(problem.NotEnoughStock), string(problem.Ended),
}

// evidence takes outcomes from the databases. It returns the purchases that have none there as open.
func (s *Settler) evidence(ctx context.Context, purchases batch.Batch) (result gate.Result, open batch.Batch, _ error) {
	stored, err := s.databases.Find(ctx, stockapi.Keys(purchases))
	statuses := map[string]shopapi.PurchaseStatus{}
	result.Reasons = batch.Refusal{}
	for _, found := range stored {
		statuses[found.ID], result.Reasons[found.ID] = found.Status, found.Reason
	}
	with := func(wanted ...shopapi.PurchaseStatus) batch.Batch {
		return purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return slices.Contains(wanted, statuses[p.ID]) })
	}
	result.Ordered, result.Failed = with(shopapi.Ordered), with(shopapi.Failed)
	return result, with("", shopapi.Queued), err
}

// refuseAll ends the purchases of a transaction in which every one is at fault. The stock database has the last word,
// and has it before the buyer hears anything: a row there, ours or another transaction's, keeps a purchase from ending twice.
func (a *attempt) refuseAll(ctx context.Context, outcome flow.Outcome) (result gate.Result, open batch.Batch, err error) {
	isOurs := outcome.Step == purchase.Stock || outcome.Step == purchase.Orders
	reasons, phantom := batch.Refusal{}, map[string]bool{}
	for _, p := range a.Purchases.All() {
		reason := cmp.Or(outcome.Refusal[p.ID], outcome.Refusal.Reason())
		// Only our own services can say what became of a purchase. An added branch can only refuse it.
		if !validReason.MatchString(reason) || !isOurs && slices.Contains(ownReasons, reason) {
			reason = batch.Refused
		}
		reasons[p.ID], phantom[p.ID] = reason, isOurs && (reason == string(problem.SoldOut) || reason == string(problem.NotEnoughStock))
	}
	without := func(unwanted ...string) batch.Batch {
		return a.Purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return !slices.Contains(unwanted, reasons[p.ID]) })
	}
	if failing := without(batch.Lost, batch.Duplicate); len(failing) > 0 {
		if _, err := stockapi.Fail.Call(ctx, a.databases.Stock, stockapi.Failure{GID: a.GID, Batch: failing, Reasons: reasons}); err != nil {
			return result, nil, err
		}
	}
	if result, open, err = a.evidence(ctx, without(batch.Lost)); err == nil && len(open) > 0 {
		open, err = a.awaitOthers(ctx, open, &result)
	}
	result.Lost = a.Purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return reasons[p.ID] == batch.Lost })
	result.Phantom, result.Doubted = phantom, isOurs
	return result, open, err
}

func names(refusal batch.Refusal, id string) bool {
	_, named := refusal[id]
	return named
}
