package audit

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/redact"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// One repair can uncover the next, and one round sees at most maxSuspects.
const maxRounds = 100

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
func (a *Auditor) Repair(ctx context.Context, sale string, remedy batch.Remedy, by stockapi.Author) (shopapi.Audit, error) {
	seen, err := a.inspectPatiently(ctx, sale)
	var repaired []damage
	// A remedy is also for the batches that only wait to send an undo, which are no damage.
	for round := 0; err == nil && (len(seen.damage) > 0 || round == 0 && remedy != "") && round < maxRounds; round++ {
		tried := seen.damage
		seen.remedy, seen.by = remedy, by
		if err = seen.treat(ctx, tried); err == nil {
			seen, err = a.inspectPatiently(ctx, sale)
		}
		if err != nil {
			break
		}
		left := idsOf(seen.damage)
		gone := slices.DeleteFunc(slices.Clone(tried), func(d damage) bool {
			return left[d.id()] || d.remedy == needsPerson && (d.branch == "" || remedy == "") ||
				d.remedy == resume && left[caseID{diagnosis: stoppedAtBranch, gid: d.gid}]
		})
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
	if len(todo[resume]) > 0 || in.remedy != "" {
		if err := in.resume(ctx, todo); err != nil {
			return err
		}
	}
	if len(todo[needsPerson])+len(todo[resume]) == len(all) {
		return nil
	}
	for _, step := range []func(context.Context, plan) error{in.conclude, in.restoreOrders, in.mendOrders, in.mendHolds, in.mendGate} {
		if err := step(ctx, todo); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) mendGate(ctx context.Context, todo plan) error {
	if in.Gates.Sales.Retired(in.sale) && !in.before.Ready {
		return nil
	}
	// If another process is adjusting the gate just now, it does the rest.
	if err := in.Mender.Mend(ctx, in.sale.ID); err != nil && !errors.Is(err, gate.ErrBusy) {
		return err
	}
	keys := make([]stockapi.Key, len(todo[dismiss]))
	for i, found := range todo[dismiss] {
		keys[i] = found.key
	}
	return in.Gates.Rebuilder.Dismiss(ctx, in.sale.ID, keys)
}

// conclude sends each failed transaction's undos again. What those leave, as they do
// once the barrier has a row for them, it passes on to the later steps.
func (in *inspection) conclude(ctx context.Context, todo plan) error {
	for gid, cases := range byTransaction(todo[conclude]) {
		outcome, err := in.Transactions.Conclude(ctx, gid, in.Transactions.Remedy(in.remedy))
		if undo, failed := errors.AsType[*flow.UndoError](err); failed {
			if _, isAdded := purchase.AddedKey(undo.Step); isAdded {
				return problem.New(problem.Unavailable, "transaction %s cannot be undone: %s. If that lasts, %s", gid, redact.URLs(undo.Error()), branchRemedies)
			}
		}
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
