package audit

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"seckill/internal/loop"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const (
	// One repair can uncover the next, and one round sees at most maxSuspects.
	maxRounds     = 100
	maxUnparkWait = 5 * time.Second
)

// caseID tells whether two inspections have found the same damage.
type caseID struct {
	*diagnosis
	key stockapi.Key
	gid string
}

func (d damage) id() caseID { return caseID{d.diagnosis, d.key, d.gid} }

func idsOf(all []damage) map[caseID]bool {
	ids := make(map[caseID]bool, len(all))
	for _, found := range all {
		ids[found.id()] = true
	}
	return ids
}

// Repair puts right what it can, and audits again until that changes nothing more.
// Each write applies only if its row is still as the audit saw it, so a rush may go on meanwhile.
func (a *Auditor) Repair(ctx context.Context, sale string) (shopapi.Audit, error) {
	seen, err := a.inspectPatiently(ctx, sale)
	var repaired []damage
	for round := 0; err == nil && len(seen.damage) > 0 && round < maxRounds; round++ {
		tried := seen.damage
		if err = seen.treat(ctx, tried); err == nil {
			seen, err = a.inspectPatiently(ctx, sale)
		}
		if err != nil {
			break
		}
		left := idsOf(seen.damage)
		gone := slices.DeleteFunc(slices.Clone(tried), func(d damage) bool { return left[d.id()] || d.remedy == needsPerson })
		if len(gone) == 0 && len(left) == len(idsOf(tried)) {
			break
		}
		for _, finding := range findings(gone) {
			slog.Warn("repaired", "sale", sale, "kind", finding.Kind, "gid", finding.GID, "detail", finding.Detail, "purchases", finding.Purchases)
		}
		repaired = append(repaired, gone[:min(len(gone), maxSuspects-len(repaired))]...)
	}
	if err != nil {
		return shopapi.Audit{}, err
	}
	report := seen.report()
	if len(repaired) > 0 {
		report.Repaired = findings(repaired)
	}
	return report, nil
}

// plan is damage by its remedy.
type plan map[remedy][]damage

// treat applies the remedies: to transactions, then to orders, then to holds, and last to the gate, which is built from those.
func (in *inspection) treat(ctx context.Context, all []damage) error {
	todo := plan{}
	for _, found := range all {
		todo[found.remedy] = append(todo[found.remedy], found)
	}
	if len(todo[needsPerson]) == len(all) {
		return nil
	}
	for _, step := range []func(context.Context, plan) error{in.unpark, in.conclude, in.restoreOrders, in.mendOrders, in.mendHolds} {
		if err := step(ctx, todo); err != nil {
			return err
		}
	}
	if in.Gate.Retired(in.sale) && !in.before.Built {
		return nil
	}
	err := in.Gate.Rebuild(ctx, in.sale.ID)
	if errors.Is(err, gate.ErrBusy) {
		in.Suspect(in.sale.ID)
		return nil
	}
	return err
}

// unpark hands force-stopped batches back to the settlers, and gives them a moment.
func (in *inspection) unpark(ctx context.Context, todo plan) error {
	for deadline := time.Now().Add(maxUnparkWait); len(todo[unpark]) > 0 && time.Now().Before(deadline); {
		open, err := in.openBatches(ctx)
		waiting := false
		for _, found := range todo[unpark] {
			one, isOpen := open[rootOf(found.gid)]
			waiting = waiting || isOpen
			if one.Stopped != "" && err == nil {
				err = in.Gate.Unpark(ctx, one.Shard, one.GID)
			}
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

// conclude sends each failed transaction's undos again. What those leave, as they do
// once the barrier has a row for them, it passes on to the later steps.
func (in *inspection) conclude(ctx context.Context, todo plan) error {
	for gid, cases := range byTransaction(todo[conclude]) {
		outcome, err := in.Flows.Conclude(ctx, gid)
		if err != nil {
			return err
		}
		for _, found := range cases {
			next := drop
			if found.visible() {
				next = followOrder
			} else if outcome.Result == flow.Committed {
				next = restore
			}
			todo[next] = append(todo[next], found)
		}
	}
	return nil
}

func byTransaction(all []damage) map[string][]damage {
	byGID := map[string][]damage{}
	for _, found := range all {
		byGID[found.gid] = append(byGID[found.gid], found)
	}
	return byGID
}
