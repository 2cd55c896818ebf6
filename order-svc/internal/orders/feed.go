package orders

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/crowd"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// orderState is what an event stores of an order: the fields that change, with times in Unix milliseconds.
// The rest, with all that is about the buyer, is read from the order when the event is read.
type orderState struct {
	Status           orderapi.Status `json:"status"`
	PayBy            int64           `json:"pay_by"`
	PaidAt           int64           `json:"paid_at,omitzero"`
	EndedAt          int64           `json:"ended_at,omitzero"`
	PaymentReference string          `json:"payment,omitzero"`
	RefundedAmount   int64           `json:"refunded,omitzero"`
	RefundedQuantity int             `json:"returned,omitzero"`
}

func stateOf(o orderapi.Order) orderState {
	millis := func(t *time.Time) int64 {
		if t == nil {
			return 0
		}
		return t.UnixMilli()
	}
	return orderState{o.Status, o.PayBy.UnixMilli(), millis(o.PaidAt), millis(o.EndedAt), o.PaymentReference, o.RefundedAmount, o.RefundedQuantity}
}

// asOf returns the order as an event left it.
func (o *order) asOf(event events.Stored) (orderapi.Order, error) {
	state := orderState{Status: orderapi.Unpaid, PayBy: event.At.Add(time.Duration(o.payWithin) * time.Second).UnixMilli()}
	if event.Type != orderapi.EventOrderCreated {
		if err := jsonx.Unmarshal(event.State, &state); err != nil {
			return orderapi.Order{}, err
		}
	}
	timeOf := func(millis int64) *time.Time {
		if millis == 0 {
			return nil
		}
		return new(time.UnixMilli(millis).UTC())
	}
	then := o.Order
	then.Status, then.PayBy, then.PaidAt, then.EndedAt = state.Status, time.UnixMilli(state.PayBy).UTC(), timeOf(state.PaidAt), timeOf(state.EndedAt)
	then.PaymentReference, then.RefundedAmount, then.RefundedQuantity = state.PaymentReference, state.RefundedAmount, state.RefundedQuantity
	return then, nil
}

// A page's parts are rendered side by side, so that MySQL looks up one part's orders while another's are encoded.
const eventsPerPart, partsAtOnce = 250, 4

// Render gives stored events their data. The event of an order that the database has lost gets none.
func (s *Store) Render(ctx context.Context, stored []events.Stored) ([]orderapi.Event, error) {
	parts, err := inParts(ctx, stored, s.render)
	return slices.Concat(parts...), err
}

func inParts[Part any](ctx context.Context, stored []events.Stored, work func(context.Context, []events.Stored) (Part, error)) ([]Part, error) {
	chunks := slices.Collect(slices.Chunk(stored, eventsPerPart))
	parts := make([]Part, len(chunks))
	working, ctx := errgroup.WithContext(ctx)
	working.SetLimit(partsAtOnce)
	for i, chunk := range chunks {
		working.Go(func() (err error) {
			parts[i], err = work(ctx, chunk)
			return err
		})
	}
	return parts, working.Wait()
}

func (s *Store) render(ctx context.Context, stored []events.Stored) ([]orderapi.Event, error) {
	rendered := make([]orderapi.Event, len(stored))
	ids, placesOf := make([]string, 0, len(stored)), make(map[string][]int, len(stored))
	for i, event := range stored {
		rendered[i] = orderapi.Event{ID: event.ID, Type: event.Type, At: event.At, Actor: event.Cause.Actor, Reason: event.Cause.Reason}
		if strings.HasPrefix(string(event.Type), "order.") {
			ids, placesOf[event.Subject] = append(ids, event.Subject), append(placesOf[event.Subject], i)
		} else {
			rendered[i].Data = event.State
		}
	}
	if len(ids) == 0 {
		return rendered, nil
	}
	return rendered, eachRow(ordersBy(s.db.WithContext(ctx), "by_id").Where("id IN ?", ids), fixedColumns, func(rows *sql.Rows) error {
		var o order
		if err := o.scan(rows); err != nil {
			return err
		}
		for _, i := range placesOf[o.ID] {
			then, err := o.asOf(stored[i])
			if err != nil {
				return err
			}
			rendered[i].Data = jsonx.Marshal(&then)
		}
		return nil
	})
}

// ListEvents pages through the event log. It returns the page as JSON, so that its parts are encoded side by side too.
func (s *Store) ListEvents(ctx context.Context, q orderapi.EventQuery) (none []byte, _ error) {
	ctx = crowd.Mark(ctx) // so that no number of readers can take the connections that payments need
	head, err := s.log.Head(ctx)
	if err != nil {
		return none, err
	}
	from := head.Start()
	if err := q.Page.Position(&from); err != nil {
		return none, err
	}
	filter := events.Filter{Sale: q.Sale, Types: q.Types, Subject: q.Order}
	if q.Order != "" {
		// Read after the head, so that the history covers every event up to it.
		found, _, err := readOrders(ordersBy(s.db.WithContext(ctx), "by_id").Where("id = ?", q.Order))
		if err != nil {
			return none, err
		}
		for _, o := range found {
			filter.Origins = append(strings.Fields(o.history), o.GID)
		}
	}
	stored, next, err := s.log.Read(ctx, from, head, filter, q.Page.Size())
	if err != nil {
		return none, err
	}
	parts, err := inParts(ctx, stored, func(ctx context.Context, part []events.Stored) ([]byte, error) {
		rendered, err := s.render(ctx, part)
		return jsonx.Marshal(slices.DeleteFunc(rendered, func(event orderapi.Event) bool { return event.Data == nil })), err
	})
	if err != nil {
		return none, err
	}
	return page.Join(parts, page.Cursor(next)), nil
}
