package console

import (
	"slices"
	"time"

	"seckill/console/inspect"
)

const purchasesShown = 25

type transactionPage struct {
	inspect.Report
	Rows []timelineRow
	// Shown is the purchases on the page: first the one that was searched for, then the refused.
	Shown        []inspect.Purchase
	Sought, Here string
}

// timelineRow places a step between the transaction's start and end, in percent.
type timelineRow struct {
	inspect.Step
	Left, Width float64
}

func (v *visit) transaction() error {
	report, err := inspect.Show(v.ctx, v.dtm, v.shop, v.PathValue("gid"))
	if err != nil {
		return err
	}
	data := transactionPage{Report: report, Rows: timelineRows(report), Shown: slices.Clone(report.Purchases), Sought: v.FormValue("purchase"), Here: v.here()}
	rank := func(p inspect.Purchase) int {
		return slices.Index([]bool{p.ID == data.Sought, p.Refusal != "", true}, true)
	}
	slices.SortStableFunc(data.Shown, func(a, b inspect.Purchase) int { return rank(a) - rank(b) })
	if !v.Form.Has("all") {
		data.Shown = data.Shown[:min(len(data.Shown), purchasesShown)]
	}
	return v.render(view{Template: "transaction", Title: report.GID, Section: "transactions", NoticeOutdated: report.Finished(), Data: data})
}

// timelineRows starts each step where the one before it ended: DTM records no starts.
func timelineRows(report inspect.Report) []timelineRow {
	const narrowest = 1.5
	percent := func(at time.Time) float64 {
		return min(max(100*float64(at.Sub(report.CreateTime))/float64(max(report.Duration(), 1)), 0), 100)
	}
	rows, reached := make([]timelineRow, len(report.Steps)), 0.0
	for i, step := range report.Steps {
		rows[i].Step = step
		if step.Ended != nil && step.State != inspect.NotRun {
			end := max(percent(*step.Ended), reached)
			if step.State == inspect.Retrying {
				end = 100
			}
			rows[i].Left, rows[i].Width, reached = min(reached, 100-narrowest), max(end-reached, narrowest), end
		}
	}
	return rows
}

func (v *visit) retry() error {
	gid := v.PathValue("gid")
	if err := inspect.Retry(v.ctx, v.dtm, gid); err != nil {
		return err
	}
	v.logAction("retry", gid)
	return v.redirect(v.back(link("transactions", gid)), "retry")
}

// stop leads back to the transaction's page, which from then on points to the repair.
func (v *visit) stop() error {
	report, err := inspect.Show(v.ctx, v.dtm, v.shop, v.PathValue("gid"))
	if err == nil {
		err = inspect.CheckUnfinished(report.Transaction)
	}
	if err != nil {
		return err
	}
	return v.confirm(&form{
		Title:  "Force-stop this transaction?",
		Intro:  append([]string{"An outage needs no stop: DTM finishes the transaction once its services answer."}, report.Aftermath()...),
		Fields: []field{reasonField, understoodField},
		Button: "Force stop", Dangerous: true, Back: v.back(link("transactions", report.GID)), Section: "transactions",
	}, "", func() error {
		v.logAction("force stop", report.GID)
		return v.dtm.ForceStop(v.ctx, report.GID)
	})
}
