package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const feedPage = 1000

// histories is what has happened to each order, payment and sale, by its id or reference: the types of its events, in order.
type histories map[string]string

func (h histories) add(subject string, happened orderapi.EventType) {
	if past := h[subject]; past != "" {
		happened = orderapi.EventType(past) + " " + happened
	}
	h[subject] = string(happened)
}

// listener is a system that knows of the shop only through its events, as a warehouse does.
type listener struct {
	mu     sync.Mutex
	heard  histories
	events atomic.Int64
	// withoutCreated is set if it has not asked for order.created.
	withoutCreated bool
	// deadlines is set if it follows them, which takes order.created.
	deadlines *deadlines
}

func (l *listener) hear(event shopapi.Event) {
	var subject struct {
		ID        string    `json:"id"`
		Reference string    `json:"reference"`
		Sale      string    `json:"sale_id"`
		PayBy     time.Time `json:"pay_by"`
	}
	_ = jsonx.Unmarshal(event.Data, &subject) // an event without a subject is then a difference like any other
	if strings.HasPrefix(cmp.Or(subject.Sale, subject.ID), drawPrefix) {
		return // The draws are judged by their rows alone.
	}
	if l.deadlines != nil && !subject.PayBy.IsZero() {
		l.deadlines.follow(subject.ID, event.Type, subject.PayBy)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if kind, _, _ := strings.Cut(string(event.Type), "."); kind == "order" || kind == "payment" || kind == "sale" {
		l.heard.add(subject.ID+subject.Reference, event.Type)
		l.events.Add(1)
	}
}

// compare describes each subject of which the listener has not heard exactly what happened.
func (l *listener) compare(rows comparison, told *record, moved *deadlines) map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, happened := map[string]string{}, rows.happened(told, moved, l)
	for _, side := range []histories{happened, l.heard} {
		for subject := range side {
			if heard := l.heard[subject]; heard != happened[subject] {
				found[subject] = fmt.Sprintf("heard: %s\n  happened: %s", heard, happened[subject])
			}
		}
	}
	return found
}

// followFeed reads the feed through the faults, each time from the cursor that it was last given.
func (l *listener) followFeed(ctx context.Context, c *client) {
	query := shopapi.EventsQuery{Wait: 1, Request: page.Request{Limit: feedPage}}
	for ctx.Err() == nil {
		var list page.List[shopapi.Event]
		result := c.call(ctx, c.stack.OperatorToken, int(query.Wait), func(ctx context.Context, api shopapi.Client) (err error) {
			list, err = shopapi.ListEvents.Call(ctx, api, query)
			return err
		})
		if result == done {
			for _, event := range list.Items {
				l.hear(event)
			}
			query.Cursor = *list.Next
		}
		if len(list.Items) < feedPage {
			_ = loop.Sleep(ctx, lookEvery) // a few large pages cost less than many small ones
		}
	}
}

// awaitNews waits until the listener has heard more than that many events and they have stopped coming. It gives up if none comes.
func (l *listener) awaitNews(ctx context.Context, heard int64) bool {
	err := loop.Until(ctx, lookEvery, patience, func() error {
		if l.events.Load() == heard {
			return errors.New("no event has come")
		}
		return nil
	})
	for err == nil && l.events.Load() != heard {
		heard = l.events.Load()
		err = loop.Sleep(ctx, watchEvery)
	}
	return err == nil
}

// happened works out from the rows which events there must have been.
func (c comparison) happened(told *record, moved *deadlines, to *listener) histories {
	all, heard, refundsOf := histories{}, to.heard, map[string]int{}
	for _, refund := range c.Refunds {
		refundsOf[refund.PaymentReference]++
	}
	refunded := func(subject, payment string, partly, wholly orderapi.EventType) {
		for left := refundsOf[payment]; left > 0; left-- {
			if left == 1 && c.Payments[payment].Status == "refunded" {
				partly = wholly
			}
			all.add(subject, partly)
		}
	}
	for id, order := range c.Orders {
		if !to.withoutCreated {
			all.add(id, orderapi.EventOrderCreated)
		}
		for range moved.movesTo(id, time.UnixMilli(order.PayByMillis)) {
			all.add(id, orderapi.EventOrderExtended)
		}
		switch order.Status {
		case "cancelled", "expired":
			all.add(id, orderapi.EventType("order."+order.Status))
		case "paid", "refunded":
			if c.admitted[id].paymentStood(strings.Contains(heard[id], string(orderapi.EventOrderPaid))) {
				all.add(id, orderapi.EventOrderPaid)
			}
			refunded(id, order.PaymentReference, orderapi.EventOrderPartlyRefunded, orderapi.EventOrderRefunded)
		}
	}
	for reference, payment := range c.Payments {
		if payment.Reason == "" {
			continue
		}
		if c.admitted[payment.OrderID].paymentStood(strings.Contains(heard[reference], string(orderapi.EventPaymentRefundDue))) {
			all.add(reference, orderapi.EventPaymentRefundDue)
		}
		refunded(reference, reference, orderapi.EventPaymentPartlyRefunded, orderapi.EventPaymentRefunded)
	}
	for _, s := range told.sales {
		all.add(s.id, orderapi.EventSaleCreated)
		for _, w := range told.restocks[s] {
			if _, applied := c.restocks[w.key]; applied {
				all.add(s.id, orderapi.EventSaleChanged)
			}
		}
		if !s.closed.IsZero() {
			all.add(s.id, orderapi.EventSaleChanged)
		}
	}
	return all
}

// paymentStood tells whether the purchase's payment stood at any time. It never did if all of it was refunded
// before it came. If the two raced, either is right, and so heard is.
func (p *purchase) paymentStood(heard bool) bool {
	if p == nil || len(p.writes) != 2 {
		return true
	}
	payment, early := p.writes[0], p.writes[1]
	return !early.early || early.amount < payment.amount || early.racing && heard
}
