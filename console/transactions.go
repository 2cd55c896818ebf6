package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"seckill/console/inspect"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
)

const purchasesShown = 25

type transactionsPage struct {
	inspect.Listing
	Query    url.Values
	Statuses []dtmapi.Status
	Types    []string
	Filtered bool
	Stuck    int
	PageSize int
	Pager    pager
}

func (s *Service) transactions(w http.ResponseWriter, r *http.Request) error {
	data := transactionsPage{Query: r.URL.Query(), Statuses: inspect.Statuses, Types: inspect.Types, PageSize: page.DefaultLimit}
	filter, err := filterOf(data.Query)
	if err == nil {
		data.Listing, err = inspect.List(r.Context(), s.dtm, filter)
	}
	if isOutage(err) {
		return err
	}
	data.Filtered, data.Pager = filter != dtmapi.Filter{Limit: filter.Limit}, pagerOf(r, data.Next)
	for _, transaction := range data.Items {
		if transaction.Stuck {
			data.Stuck++
		}
	}
	return s.render(w, r, view{Template: "transactions", Title: "Transactions", Section: "transactions", Problem: err, Data: data})
}

func filterOf(query url.Values) (dtmapi.Filter, error) {
	from, fromErr := pickedTime(query, "from")
	until, untilErr := pickedTime(query, "until")
	return dtmapi.Filter{
		Status: dtmapi.Status(query.Get("status")), Type: query.Get("type"), From: from, Until: until,
		Position: query.Get("cursor"), Limit: page.DefaultLimit,
	}, cmp.Or(fromErr, untilErr)
}

// pickedTime reads a date picker, which is labelled UTC.
func pickedTime(query url.Values, name string) (time.Time, error) {
	if query.Get(name) == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if picked, err := time.Parse(layout, query.Get(name)); err == nil {
			return picked, nil
		}
	}
	return time.Time{}, problem.New(problem.Invalid, "%s: must be a time in UTC, like 2030-11-11T20:00", name)
}

type transactionPage struct {
	inspect.Report
	Rows []timelineRow
	// Shown is the purchases on the page: first the one that was searched for, then the refused.
	Shown  []inspect.Purchase
	Sought string
}

// timelineRow places a step between the transaction's start and end, in percent.
type timelineRow struct {
	inspect.Step
	Left, Width float64
}

func (s *Service) transaction(w http.ResponseWriter, r *http.Request) error {
	report, err := inspect.Show(r.Context(), s.dtm, s.shop, r.PathValue("gid"))
	if err != nil {
		return err
	}
	data := transactionPage{Report: report, Rows: timelineRows(report), Shown: slices.Clone(report.Purchases), Sought: r.FormValue("purchase")}
	rank := func(p inspect.Purchase) int {
		return slices.Index([]bool{p.ID == data.Sought, p.Refusal != "", true}, true)
	}
	slices.SortStableFunc(data.Shown, func(a, b inspect.Purchase) int { return rank(a) - rank(b) })
	if !r.Form.Has("all") {
		data.Shown = data.Shown[:min(len(data.Shown), purchasesShown)]
	}
	return s.render(w, r, view{Template: "transaction", Title: report.GID, Section: "transactions", Data: data})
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

func (s *Service) retry(w http.ResponseWriter, r *http.Request) error {
	if err := inspect.Retry(r.Context(), s.dtm, r.PathValue("gid")); err != nil {
		return err
	}
	return redirect(w, r, link("transactions", r.PathValue("gid"))+"?done=retry")
}

func (s *Service) retryAll(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.dtm.RetryAll(r.Context()); err != nil {
		return err
	}
	return redirect(w, r, "/transactions?done=retry-all")
}
