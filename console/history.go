package console

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const (
	// optionalPartTimeout is how long a page waits for a part that it can do without.
	optionalPartTimeout = 2 * time.Second
	maxHistoryShown     = 50
)

var saleEvents = []orderapi.EventType{orderapi.EventSaleCreated, orderapi.EventSaleChanged, orderapi.EventSaleDeleted, orderapi.EventSaleDrawn}

// history is the latest events of one order or sale, newest first.
type history struct {
	Entries []entry
	Problem error
}

// entry is an event, with what it changed in words.
type entry struct {
	shopapi.Event
	Change string
}

func (v *visit) history(ctx context.Context, query shopapi.EventsQuery) (h history) {
	query.Limit = page.MaxLimit
	var before snapshot
	for {
		list, err := shopapi.ListEvents.Call(ctx, v.shop, query)
		if err != nil {
			return history{Problem: err}
		}
		for _, event := range list.Items {
			h.Entries = append(h.Entries, entry{event, v.change(event, &before)})
		}
		if len(list.Items) < query.Limit {
			slices.Reverse(h.Entries)
			return history{Entries: h.Entries[:min(len(h.Entries), maxHistoryShown)]}
		}
		query.Cursor = *list.Next
	}
}

// snapshot is an order or a sale as an event left it, field by field.
type snapshot map[string]any

// The fields that move by themselves, or that the event's type and time already give.
var unremarkable = []string{"now", "remaining", "paid_at", "ended_at", "gid"}

// change compares an event's data with the last before it. A payment's event gives the payment instead.
func (v *visit) change(event shopapi.Event, before *snapshot) string {
	var after snapshot
	if jsonx.Unmarshal(event.Data, &after) != nil {
		return ""
	}
	if strings.HasPrefix(string(event.Type), "payment.") {
		return v.describe(after, "reference") + ", " + v.describe(after, "amount")
	}
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		was, is := v.describe(*before, name), v.describe(after, name)
		if *before != nil && was != is && !slices.Contains(unremarkable, name) {
			changes = append(changes, fmt.Sprintf("%s: %s → %s", words(name), was, is))
		}
	}
	*before = after
	return strings.Join(changes, "\n")
}

func (v *visit) describe(data snapshot, name string) string {
	switch value := data[name].(type) {
	case nil:
		return "none"
	case float64:
		if code, _ := data["currency"].(string); strings.HasSuffix(name, "amount") || strings.HasSuffix(name, "price") {
			return money(int64(value), code)
		}
		return english.Sprint(int64(value))
	case string:
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return v.clock(at)
		}
		return value
	default:
		return string(jsonx.Marshal(value))
	}
}
