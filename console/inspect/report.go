package inspect

import (
	"context"
	"slices"
	"strings"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
)

// Report is one transaction in full. It never holds the branches' headers, which are credentials.
type Report struct {
	Summary
	Steps []Step `json:"steps"`
	// Purchases is empty unless the transaction is one of ours.
	Purchases []Purchase `json:"purchases"`
	// Parent and Children link a failed batch to the transactions that took over its purchases.
	Parent   string   `json:"parent,omitzero"`
	Children []string `json:"children,omitzero"`
	// BarrierError says why the steps lack their barrier rows.
	BarrierError string `json:"barrier_error,omitzero"`
}

// Purchase is a member of a transaction's batch.
type Purchase struct {
	ID       string `json:"id"`
	Sale     string `json:"sale_id"`
	Buyer    string `json:"buyer"`
	Quantity int    `json:"quantity"`
	// Refusal is the reason for which a branch named this purchase.
	Refusal string `json:"refusal,omitzero"`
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

// Show reads a transaction from DTM and, if it is ours, its barrier rows from the API.
// It is needed most in an outage, so it does without what the API cannot give.
func Show(ctx context.Context, dtm dtmapi.Client, shop shopapi.Client, gid string) (report Report, err error) {
	detail, err := query(ctx, dtm, gid)
	if err != nil {
		return report, err
	}
	failures, recorded, err := dtm.Failures(ctx, gid)
	if err != nil {
		return report, err
	}
	report.Summary = summarize(detail.Transaction, failures, recorded)
	purchases := batchOf(detail)
	report.Steps = timeline(report.Summary, detail.Ops, failures)
	if purchases.Len() == 0 {
		return report, nil
	}
	barrierCtx, cancel := context.WithTimeout(ctx, barrierTimeout)
	defer cancel()
	barriers, err := shop.Barriers(barrierCtx, gid)
	if err != nil {
		report.BarrierError = err.Error()
	}
	refusal := attachBarriers(report.Steps, barriers)
	for lot, purchase := range purchases.All() {
		report.Purchases = append(report.Purchases, Purchase{purchase.ID, lot.Terms.Sale, purchase.Buyer, purchase.Quantity, refusal[purchase.ID]})
	}
	for i := range report.Steps {
		report.Steps[i].Payload = "" // the purchases say it better
	}
	err = report.findRelatives(ctx, dtm)
	return report, err
}

func query(ctx context.Context, dtm dtmapi.Client, gid string) (detail dtmapi.Detail, err error) {
	if gid != "" {
		detail, err = dtm.Query(ctx, gid)
	}
	if err == nil && detail.Transaction.Status == dtmapi.Unknown {
		err = problem.New(problem.NotFound, "DTM has no transaction %.130q; finished ones are deleted after the retention period", gid)
	}
	return detail, err
}

// batchOf returns nothing for a payload that is not ours.
func batchOf(detail dtmapi.Detail) (purchases batch.Batch) {
	if len(detail.Ops) == 0 || jsonx.Unmarshal(detail.Ops[0].Payload, &purchases) != nil || len(purchases) == 0 || purchases[0].Terms.Sale == "" {
		return nil
	}
	return purchases
}

// The settler names a child by adding one of these to its parent's gid.
var childSuffixes = []string{".a", ".b", ".r"}

// findRelatives asks DTM about each name, because not every part of a batch becomes a transaction.
func (r *Report) findRelatives(ctx context.Context, dtm dtmapi.Client) error {
	for _, suffix := range childSuffixes {
		if name, isChild := strings.CutSuffix(r.GID, suffix); isChild {
			parent, err := dtm.Find(ctx, name)
			if err != nil {
				return err
			}
			r.Parent = parent.GID
		}
		if r.Status == dtmapi.Failed {
			child, err := dtm.Find(ctx, r.GID+suffix)
			if err != nil {
				return err
			}
			if child.GID != "" {
				r.Children = append(r.Children, child.GID)
			}
		}
	}
	return nil
}
