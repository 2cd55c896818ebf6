package console

import (
	"context"
	"slices"
	"strings"
	"time"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const (
	// optionalPartTimeout is how long a page waits for a part that it can do without.
	optionalPartTimeout = 2 * time.Second
	maxHistoryShown     = 50
)

var saleEvents = append([]orderapi.EventType{
	orderapi.EventSaleCreated, orderapi.EventSaleChanged, orderapi.EventSaleDeleted, orderapi.EventSaleDrawn,
	orderapi.EventPurchaseStopped, orderapi.EventRepairRequested,
}, orderapi.TransactionEvents...)

// history is the latest events of one order or sale, newest first.
type history struct {
	Entries []eventRow
	Problem error
}

// history says what each event changed or, if its data is neither the order nor the sale, what it is about.
func (v *visit) history(events []shopapi.Event, err error) history {
	var before snapshot
	rows := make([]eventRow, len(events))
	for i, event := range events {
		after := v.snapshotOf(event)
		switch about, _, _ := strings.Cut(string(event.Type), "."); about {
		case "order", "sale":
			rows[i], before = eventRow{Event: event, Detail: after.changesSince(before)}, after
		case "payment":
			rows[i] = eventRow{Event: event, Detail: after["reference"] + ", " + after["amount"]}
		default:
			rows[i] = rowOf(event)
		}
	}
	slices.Reverse(rows)
	return history{Entries: rows[:min(len(rows), maxHistoryShown)], Problem: err}
}

func readEvents(ctx context.Context, shop shopapi.Client, query shopapi.EventsQuery) (events []shopapi.Event, _ error) {
	for query.Limit = page.MaxLimit; ; {
		list, err := shopapi.ListEvents.Call(ctx, shop, query)
		if events = append(events, list.Items...); err != nil || len(list.Items) < query.Limit {
			return events, err
		}
		query.Cursor = *list.Next
	}
}

// orderEvents adds to an order's own events the retries and stops of each transaction that its purchase went through.
func orderEvents(ctx context.Context, shop shopapi.Client, order shopapi.Order) ([]shopapi.Event, error) {
	events, err := readEvents(ctx, shop, shopapi.EventsQuery{Order: order.ID})
	if err != nil {
		return nil, err
	}
	actions, err := readEvents(ctx, shop, shopapi.EventsQuery{Sale: order.SaleID, Types: orderapi.TransactionEvents})
	for _, action := range actions {
		// A transaction that takes over purchases has the gid of the one before it, with a dot and a suffix.
		if strings.HasPrefix(order.GID+".", rowOf(action).Subject+".") {
			events = append(events, action)
		}
	}
	slices.SortStableFunc(events, func(a, b shopapi.Event) int { return a.At.Compare(b.At) })
	return events, err
}
