package console

import (
	"net/url"
	"time"

	"seckill/console/inspect"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
)

type transactionsPage struct {
	paged[inspect.Summary]
	Query    url.Values
	Zone     *time.Location
	Statuses []dtmapi.Status
	Types    []string
	Filtered bool
	Stuck    int
	// MoreStuck is set if there may be more stuck ones than the page shows.
	MoreStuck bool
}

func (v *visit) transactions() error {
	data := transactionsPage{Query: v.URL.Query(), Zone: v.pickerZone(), Statuses: inspect.Statuses, Types: inspect.Types}
	filter, err := filterOf(data.Query, data.Zone)
	var list page.List[inspect.Summary]
	if err == nil {
		list, err = inspect.List(v.ctx, v.dtm, filter)
	}
	if isOutage(err) {
		return err
	}
	data.paged, data.Filtered = pagedOf(v, list), filter != dtmapi.Filter{Limit: filter.Limit, Position: filter.Position}
	for _, transaction := range data.Items {
		if transaction.Stuck {
			data.Stuck++
		}
	}
	data.MoreStuck = data.Stuck >= filter.Limit && list.Next != nil
	return renderList(v, data.paged, view{Template: "transactions", Title: "Transactions", Section: "transactions", Problem: err, Data: data})
}

func filterOf(query url.Values, zone *time.Location) (filter dtmapi.Filter, err error) {
	filter = dtmapi.Filter{Status: dtmapi.Status(query.Get("status")), Type: query.Get("type"), Position: query.Get("cursor"), Limit: page.DefaultLimit}
	for name, bound := range map[string]*time.Time{"from": &filter.From, "until": &filter.Until} {
		if text := query.Get(name); text != "" {
			if *bound, err = parsePicked(text, zone); err != nil {
				return filter, problem.Field(name, "%v", err)
			}
		}
	}
	// Until 12:06 means until that minute has ended, and until 12:06:30 until that second has.
	switch len(query.Get("until")) {
	case len(pickerMinutes):
		filter.Until = filter.Until.Add(time.Minute)
	case len(pickerSeconds):
		filter.Until = filter.Until.Add(time.Second)
	}
	return filter, nil
}

func (v *visit) retryAll() error {
	return v.confirm(&form{
		Title: "Retry all transactions?", Intro: []string{"Every unfinished transaction in DTM is retried now, whatever the list's filter."},
		Fields: []field{reasonField}, Button: "Retry all", Back: v.back(homePath), Section: "transactions",
	}, "retry-all", func() error {
		_, err := v.controls().RetryAll(v.ctx)
		return err
	})
}
