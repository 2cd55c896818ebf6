package ordersvc_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

func together(count int, work func(n int)) {
	var all sync.WaitGroup
	for n := range count {
		all.Go(func() { work(n) })
	}
	all.Wait()
}

// readOn reads to the end of the feed, and moves the query's cursor there.
func (s service) readOn(q *orderapi.EventQuery) (all []orderapi.Event) {
	s.t.Helper()
	for {
		list := must(s, orderapi.ListEvents, *q)
		if q.Page.Cursor = *list.Next; len(list.Items) == 0 {
			return all
		}
		all = append(all, list.Items...)
	}
}

func (s service) feed(q orderapi.EventQuery) []orderapi.Event { return s.readOn(&q) }

func (s service) story(n int) string {
	return storiesOf(s.t, s.feed(orderapi.EventQuery{Order: id(n)}))[id(n)]
}

// storiesOf lists the types of each order's events.
func storiesOf(t *testing.T, all []orderapi.Event) map[string]string {
	stories := map[string]string{}
	for _, event := range all {
		var of struct {
			ID      string `json:"id"`
			OrderID string `json:"order_id"`
		}
		require.NoError(t, jsonx.Unmarshal(event.Data, &of))
		stories[of.ID+of.OrderID] = strings.TrimSpace(stories[of.ID+of.OrderID] + " " + string(event.Type))
	}
	return stories
}

func (s service) purgeEvents() {
	log, err := events.Open(s.t.Context(), s.db)
	require.NoError(s.t, err)
	_, err = log.Head(s.t.Context())
	require.NoError(s.t, err)
	require.NoError(s.t, log.Purge(s.t.Context(), time.Now().Add(time.Minute)))
}

func TestEventShowsTheOrderAsItsChangeLeftItAndWhoMadeIt(t *testing.T) {
	s := start(t)
	for n, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		terms := lot("s", 2, batch.Purchase{ID: id(n), Buyer: fmt.Sprint("li", n), Quantity: 2, AddressID: "home", Metadata: map[string]string{"size": "L"}})
		terms.Terms.Variant, terms.Terms.SKU = "red", "POT-1"
		s.transaction(mode, string(mode), terms).commit()
		ann := orderapi.Cause{Actor: "ann", Reason: "asked by phone"}
		states := []orderapi.Order{
			must(s, orderapi.GetOrder, ref(n)),
			must(s, orderapi.Extend, orderapi.Extension{ID: id(n), PayBy: time.Now().Add(time.Hour), Cause: ann}),
			must(s, orderapi.Pay, orderapi.Report{OrderID: id(n), Reference: id(n), Amount: 2 * price, Currency: "CNY", Cause: orderapi.Cause{Actor: "payment"}}),
			must(s, orderapi.ReportRefund, orderapi.RefundReport{OrderID: id(n), Reference: id(n), Amount: 1, Quantity: 1}).Order,
			must(s, orderapi.Refund, orderapi.Refunding{ID: id(n), Cause: ann}),
		}
		require.Equal(t, []string{"red", "POT-1"}, []string{states[0].Variant, states[0].SKU})
		var told []string
		for i, event := range s.feed(orderapi.EventQuery{Order: id(n), Page: page.Request{Limit: 2}}) {
			states[i].Payments, states[i].Refunds = nil, nil
			require.JSONEq(t, string(jsonx.Marshal(states[i])), string(event.Data))
			told = append(told, fmt.Sprintf("%s/%s/%s", event.Type, event.Actor, event.Reason))
		}
		require.Equal(t, []string{
			"order.created/buyer/", "order.extended/ann/asked by phone", "order.paid/payment/", "order.partly_refunded/system/", "order.refunded/ann/asked by phone",
		}, told)
	}
	require.Zero(t, s.number("SELECT COUNT(*) FROM events WHERE members LIKE '%li0%' OR members LIKE '%home%' OR members LIKE '%size%'"))
}

func TestBatchIsOneRowAndAnOrderThatIsRolledBackHasNoEvent(t *testing.T) {
	s := start(t)
	s.unpaid(500)
	require.Equal(t, 1, s.number("SELECT COUNT(*) FROM events"))
	for n, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		undone := s.transaction(mode, string(mode), lot("s", 1, unit(1000+n, "li")))
		require.Equal(t, http.StatusOK, undone.do())
		require.Equal(t, http.StatusOK, undone.undo())
		s.transaction(mode, "refused"+string(mode), lot("s", 1, unit(2000+n, "buyer0"))).refusal()
	}
	require.Equal(t, 1, s.number("SELECT COUNT(*) FROM events"))
	require.Len(t, storiesOf(t, s.feed(orderapi.EventQuery{Page: page.Request{Limit: 77}})), 500)
}

func TestFeedSkipsNoEventThatCommitsLate(t *testing.T) {
	s := start(t)
	slow := s.db.Begin()
	defer slow.Rollback()
	require.NoError(t, events.Record(slow, orderapi.EventStaffAdded, orderapi.Cause{}, "slow"))
	s.unpaid(1)
	var q orderapi.EventQuery
	require.Len(t, s.readOn(&q), 1)
	require.NoError(t, slow.Commit().Error)
	late := s.readOn(&q)
	require.Len(t, late, 1)
	require.Equal(t, orderapi.EventStaffAdded, late[0].Type)
}

func TestReadersBesideBusyWritersGetEachEventOnceAndInOrder(t *testing.T) {
	s := start(t)
	instances := []service{s, startOn(t, s.dsn)}
	const orders = 300
	s.unpaid(orders)
	read := make([][]orderapi.Event, len(instances))
	var readers sync.WaitGroup
	for i, instance := range instances {
		readers.Go(func() {
			for q := (orderapi.EventQuery{Page: page.Request{Limit: 90}}); len(read[i]) < 3*orders; {
				var list page.List[orderapi.Event]
				text, err := orderapi.ReadEvents(t.Context(), instance.Client, q, 30*time.Second)
				if err != nil || jsonx.Unmarshal(text, &list) != nil || len(list.Items) == 0 {
					return
				}
				read[i], q.Page.Cursor = append(read[i], list.Items...), *list.Next
			}
		})
	}
	together(2*orders, func(n int) {
		must(instances[n%2], orderapi.Pay, report(n/2, id(n/2)))
		must(instances[n%2], orderapi.Refund, orderapi.Refunding{ID: id(n / 2)})
	})
	readers.Wait()
	require.Equal(t, read[0], read[1])
	require.Equal(t, read[0], s.feed(orderapi.EventQuery{Page: page.Request{Limit: 1000}}))
	for _, story := range storiesOf(t, read[0]) {
		require.Equal(t, "order.created order.paid order.refunded", story)
	}
	require.Equal(t, orderapi.Takings{PaidAmount: orders * price, RefundedAmount: orders * price}, must(s, orderapi.SaleTakings, "s"))
}

func TestFeedFiltersAndASalesChangeIsRecordedOnce(t *testing.T) {
	s := start(t)
	change := orderapi.SaleEvent{Sale: "a", Version: 1, Type: orderapi.EventSaleCreated, Data: []byte(`{"id":"a"}`)}
	together(4, func(int) { must(s, orderapi.RecordSaleEvent, change) })
	s.transaction(batch.Saga, "g", lot("a", 1, unit(0, "li"), unit(1, "wang")), lot("b", 1, unit(2, "li"))).commit()
	must(s, orderapi.Pay, report(2, "r"))
	must(s, orderapi.Cancel, orderapi.Cancelling{Ref: ref(0)})
	refused(s, orderapi.Pay, report(0, "late"), problem.RefundDue, "")
	change.Version++
	must(s, orderapi.RecordSaleEvent, change)

	stories := func(sale string, types ...orderapi.EventType) map[string]string {
		return storiesOf(t, s.feed(orderapi.EventQuery{Sale: sale, Types: types, Page: page.Request{Limit: 1}}))
	}
	require.Equal(t, map[string]string{
		"a": "sale.created sale.created", id(0): "order.created order.cancelled payment.refund_due", id(1): "order.created",
	}, stories("a"))
	require.Equal(t, map[string]string{id(0): "order.cancelled", id(2): "order.paid"}, stories("", orderapi.EventOrderPaid, orderapi.EventOrderCancelled))
	require.Equal(t, map[string]string{id(2): "order.created"}, stories("b", orderapi.EventOrderCreated))
	require.Equal(t, "order.created order.cancelled payment.refund_due", s.story(0))
	require.Empty(t, s.story(9))
}

func TestOnlyAReaderThatHasMissedEventsIsToldSo(t *testing.T) {
	s := start(t)
	var behind, caughtUp orderapi.EventQuery
	s.readOn(&behind)
	s.unpaid(1)
	s.readOn(&caughtUp)
	s.purgeEvents()
	must(s, orderapi.Pay, report(0, "r"))
	refused(s, orderapi.ListEvents, behind, problem.CursorExpired, "30 days")
	require.Len(t, s.readOn(&caughtUp), 1)
	require.Len(t, s.feed(orderapi.EventQuery{}), 1)
	refused(s, orderapi.ListEvents, orderapi.EventQuery{Page: page.Request{Cursor: "nonsense"}}, problem.Invalid, "cursor")
}
