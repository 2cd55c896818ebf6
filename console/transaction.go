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
	outdated := v.FormValue("done") == "retry" && report.Finished()
	return v.render(view{Template: "transaction", Title: report.GID, Section: "transactions", NoticeOutdated: outdated, Data: data})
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

// transactionForm reads the unfinished transaction that the path names, and makes a form that leads back to it.
func (v *visit) transactionForm(verb string) (inspect.Report, *form, error) {
	report, err := inspect.Unfinished(v.ctx, v.dtm, v.shop, v.PathValue("gid"))
	return report, &form{
		Title: verb + " " + report.GID + "?", Fields: []field{reasonField}, Button: verb, Back: v.back(link("transactions", report.GID)), Section: "transactions",
	}, err
}

func (v *visit) retry() error {
	report, f, err := v.transactionForm("Retry")
	if err != nil {
		return err
	}
	f.Intro = []string{"DTM tries the unfinished step again at once, instead of waiting for its next retry."}
	return v.confirm(f, "retry", func() error { return v.controls().Retry(v.ctx, report) })
}

// stop leads back to the transaction's page, which from then on points to the repair.
func (v *visit) stop() error {
	report, f, err := v.transactionForm("Force stop")
	if err != nil {
		return err
	}
	f.Intro = append([]string{"An outage needs no stop: DTM finishes the transaction once its services answer."}, report.Aftermath()...)
	f.Fields, f.Dangerous = append(f.Fields, understoodField), true
	return v.confirm(f, "", func() error { return v.controls().Stop(v.ctx, report) })
}
