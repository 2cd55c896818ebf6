// Package inspect reads global transactions as an operator wants them: stuck ones first,
// and each as a timeline. The web pages and `seckill tx` both show what it returns.
package inspect

import (
	"context"
	"slices"
	"strconv"
	"time"

	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
)

const (
	// StuckAfter is the age at which an unfinished transaction counts as stuck. A healthy one takes milliseconds.
	StuckAfter = 10 * time.Second
	// Stuck is a filter's status that picks the stuck transactions alone.
	Stuck dtmapi.Status = "stuck"

	maxListed = 1000
)

// What a filter can ask for.
var (
	Statuses = []dtmapi.Status{Stuck, dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting, dtmapi.Succeed, dtmapi.Failed}
	Types    = []string{"saga", "tcc", "msg", "xa", "workflow"}
)

// Summary is a transaction with what an operator asks first.
type Summary struct {
	dtmapi.Transaction
	Stuck   bool `json:"stuck"`
	Stopped bool `json:"force_stopped"`
	// Attempts is the most calls that any one op has had. It is nil on a DTM that does not count them.
	Attempts  *int       `json:"attempts"`
	LastError string     `json:"last_error"`
	NextRetry *time.Time `json:"next_retry"`
}

// State is DTM's status, except that a force stop is told from a rollback.
func (s Summary) State() string {
	if s.Stopped {
		return "stopped"
	}
	return string(s.Status)
}

// End is when the transaction finished or, if it has not, now.
func (s Summary) End() time.Time {
	if s.Finished() {
		return s.UpdateTime
	}
	return time.Now()
}

// Duration is how long the transaction took, or has taken so far.
func (s Summary) Duration() time.Duration { return s.End().Sub(s.CreateTime) }

// Listing is a page of transactions. The first page starts with the stuck ones, oldest first.
type Listing struct {
	Items []Summary `json:"items"`
	Next  *string   `json:"next"`
}

// List reads the page that filter picks.
func List(ctx context.Context, dtm dtmapi.Client, filter dtmapi.Filter) (listing Listing, err error) {
	if err := check(filter); err != nil {
		return listing, err
	}
	transactions, err := listStuck(ctx, dtm, filter)
	if err != nil {
		return listing, err
	}
	if filter.Status != Stuck {
		page, err := dtm.List(ctx, filter)
		if err != nil {
			return listing, err
		}
		if page.Next != "" {
			listing.Next = &page.Next
		}
		transactions = append(transactions, page.Transactions...)
	}
	var gids []string
	transactions = slices.DeleteFunc(transactions, func(t dtmapi.Transaction) bool {
		if slices.Contains(gids, t.GID) {
			return true
		}
		gids = append(gids, t.GID)
		return false
	})
	failures, recorded, err := dtm.Failures(ctx, gids...)
	for _, transaction := range transactions {
		listing.Items = append(listing.Items, summarize(transaction, failures, recorded))
	}
	return listing, err
}

func check(filter dtmapi.Filter) error {
	_, positionErr := strconv.ParseUint(filter.Position, 10, 63)
	switch {
	case filter.Status != "" && !slices.Contains(Statuses, filter.Status):
		return problem.New(problem.Invalid, "status: must be one of %v", Statuses)
	case filter.Type != "" && !slices.Contains(Types, filter.Type):
		return problem.New(problem.Invalid, "type: must be one of %v", Types)
	case filter.Limit < 1 || filter.Limit > maxListed:
		return problem.New(problem.Invalid, "limit: must be from 1 to %d", maxListed)
	case filter.Position != "" && positionErr != nil:
		return problem.New(problem.Invalid, "cursor: not a value that this list gave as next")
	case !filter.Until.IsZero() && filter.Until.Before(filter.From):
		return problem.New(problem.Invalid, "until: must not be before from")
	}
	return nil
}

// listStuck asks for each unfinished status apart, because DTM's list takes one.
func listStuck(ctx context.Context, dtm dtmapi.Client, filter dtmapi.Filter) (stuck []dtmapi.Transaction, err error) {
	if filter.Position != "" {
		return nil, nil
	}
	wanted := filter.Status
	if latest := time.Now().Add(-StuckAfter); filter.Until.IsZero() || filter.Until.After(latest) {
		filter.Until = latest.Add(time.Second) // DTM cuts it to a whole second
	}
	for _, filter.Status = range []dtmapi.Status{dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting} {
		if wanted == "" || wanted == Stuck || wanted == filter.Status {
			page, err := dtm.List(ctx, filter)
			if err != nil {
				return nil, err
			}
			stuck = append(stuck, page.Transactions...)
		}
	}
	stuck = slices.DeleteFunc(stuck, func(t dtmapi.Transaction) bool { return !isStuck(t) })
	slices.SortFunc(stuck, func(a, b dtmapi.Transaction) int { return a.CreateTime.Compare(b.CreateTime) })
	return stuck, nil
}

func isStuck(t dtmapi.Transaction) bool {
	return !t.Finished() && time.Since(t.CreateTime) > StuckAfter
}

func summarize(t dtmapi.Transaction, failures []dtmapi.Failure, recorded bool) Summary {
	// A message or a workflow can fail without a reason in the ordinary way.
	summary := Summary{Transaction: t, Stuck: isStuck(t), Stopped: t.ForceStopped() && (t.Type == "saga" || t.Type == "tcc")}
	if !t.Finished() {
		summary.NextRetry = t.NextCronTime
	}
	attempts := 0
	for _, failure := range failures {
		if failure.GID == t.GID {
			attempts, summary.LastError = max(attempts, failure.Calls), failure.LastError
		}
	}
	if t.Status == dtmapi.Succeed {
		attempts++ // the call that got through
	}
	if recorded {
		summary.Attempts = new(max(attempts, 1))
	}
	return summary
}
