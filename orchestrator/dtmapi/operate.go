package dtmapi

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

// maxRetried bounds one RetryAll. It is far above what the settlers ever have in flight.
const maxRetried = 100_000

// Filter picks transactions by the fields that are set.
type Filter struct {
	Status Status
	Type   string
	// From and Until bound the time of creation. DTM cuts both to whole seconds.
	From, Until time.Time
	// Position is the Next of the page before.
	Position string
	Limit    int
}

// Page is some transactions, newest first. Next is empty on the last page.
type Page struct {
	Transactions []Transaction `json:"transactions"`
	Next         string        `json:"next_position"`
}

// List reads a page of transactions, without their ops.
func (c Client) List(ctx context.Context, filter Filter) (page Page, err error) {
	query := url.Values{
		"status": {string(filter.Status)}, "transType": {filter.Type},
		"position": {filter.Position}, "limit": {strconv.Itoa(filter.Limit)},
	}
	for name, bound := range map[string]time.Time{"createTimeStart": filter.From, "createTimeEnd": filter.Until} {
		if !bound.IsZero() {
			query.Set(name, strconv.FormatInt(bound.UnixMilli(), 10))
		}
	}
	err = c.get(ctx, "all", query, &page)
	for i := range page.Transactions {
		page.Transactions[i].redact()
	}
	return page, err
}

// RetryAll makes every unfinished transaction due at once, and says how many were waiting.
func (c Client) RetryAll(ctx context.Context) (int, error) {
	var reply struct {
		Count int `json:"succeed_count"`
	}
	err := c.get(ctx, "resetCronTime", url.Values{"timeout": {"0"}, "limit": {strconv.Itoa(maxRetried)}}, &reply)
	return reply.Count, err
}

// ForceStop marks an unfinished transaction failed. It undoes nothing.
func (c Client) ForceStop(ctx context.Context, gid string) error {
	return c.post(ctx, "forceStop", map[string]string{"gid": gid})
}

// GiveUp is ForceStop for a caller that sends the undos itself. Our orchestrator records the reason, as of
// any other rollback. An unmodified DTM ignores it, so there the transaction reads as force-stopped.
func (c Client) GiveUp(ctx context.Context, gid, reason string) error {
	return c.post(ctx, "forceStop", map[string]string{"gid": gid, "rollback_reason": reason})
}
