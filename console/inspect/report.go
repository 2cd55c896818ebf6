package inspect

import (
	"context"
	"slices"

	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/shopapi"
)

// Report is one transaction in full. It holds no credential: neither the branches' headers nor their whole URLs.
type Report struct {
	Summary
	Steps []Step `json:"steps"`
	// Purchases is empty unless the transaction is a sale's.
	Purchases []Purchase `json:"purchases"`
	// Concluded is set once the settler or a repair has finished what a force stop left.
	Concluded bool `json:"concluded,omitzero"`
	// Parent and Children link a failed batch to the transactions that took over its purchases.
	Parent   string   `json:"parent,omitzero"`
	Children []string `json:"children,omitzero"`
	// BarrierError says why the steps lack their barrier rows.
	BarrierError string `json:"barrier_error,omitzero"`
}

// Sales lists the sales that the transaction's purchases belong to.
func (r Report) Sales() (sales []string) {
	for _, purchase := range r.Purchases {
		if !slices.Contains(sales, purchase.Sale) {
			sales = append(sales, purchase.Sale)
		}
	}
	return sales
}

// Show reads a transaction from DTM and, if it is a sale's, what the API knows of it.
// It is needed most in an outage, so it does without what the API cannot give.
func Show(ctx context.Context, dtm dtmapi.Client, shop shopapi.Client, gid string) (report Report, err error) {
	var detail dtmapi.Detail
	if gid != "" {
		detail, err = dtm.Query(ctx, gid)
	}
	if err == nil && detail.Transaction.Status == dtmapi.Unknown {
		err = problem.New(problem.NotFound, "DTM has no transaction %.130q; finished ones are deleted after the retention period", gid)
	}
	if err != nil {
		return report, err
	}
	failures, recorded, err := dtm.Failures(ctx, gid)
	if err != nil {
		return report, err
	}
	report.Summary = summarize(detail.Transaction, failures, recorded)
	// Another client may roll back without a reason, but DTM then sends every undo.
	report.Stopped = report.Stopped || detail.Transaction.ForceStopped() && slices.ContainsFunc(detail.Ops, func(op dtmapi.Op) bool {
		return (op.Op == "cancel" || op.Op == "rollback") && op.Status == dtmapi.Prepared
	})
	described := flow.Describe(detail)
	report.Steps = timeline{report.Summary, detail, described, failures}.steps()
	if report.Purchases = purchasesOf(detail, ""); len(report.Purchases) == 0 {
		return report, nil
	}
	for i := range report.Steps {
		report.Steps[i].Payload = "" // the purchases say it better
	}
	if err := report.findRelatives(ctx, dtm); err != nil {
		return report, err
	}
	apiCtx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	report.attachBarriers(apiCtx, shop)
	report.explainRefusal(apiCtx, shop, detail, described.Outcome)
	report.noteConclusion(apiCtx, shop)
	return report, nil
}
