package ordersvc_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

func TestPaymentThatComesBeforeItsOrderIsAppliedWhenTheOrderDoes(t *testing.T) {
	s := start(t)
	const reportedAgain, judged, overdue, tried = 0, 1, 2, 3
	require.Empty(t, must(s, orderapi.ListEarlyPayments, rpc.None{}))
	try := s.transaction(batch.TCC, "tcc", lot("s", 1, unit(tried, "li")))
	require.Equal(t, http.StatusOK, try.do())
	for n := range 4 {
		refused(s, orderapi.Pay, report(n, id(n)), problem.Unavailable, "again")
	}
	waiting := must(s, orderapi.ListEarlyPayments, rpc.None{})
	require.Len(t, waiting, 4)
	must(s, orderapi.JudgeEarlyPayments, nil)
	require.Len(t, must(s, orderapi.ListPayments, orderapi.PaymentQuery{Status: orderapi.PaymentWaiting}).Items, 4)

	s.unpaid(3)
	must(s, orderapi.Pay, report(reportedAgain, id(reportedAgain)))
	s.overdue("id = ?", id(overdue))
	s.due()
	must(s, orderapi.JudgeEarlyPayments, waiting)
	require.Equal(t, orderapi.Paid, must(s, orderapi.GetOrder, ref(judged)).Status)
	try.commit()
	must(s, orderapi.Pay, report(tried, id(tried)))
	for n := range 4 {
		require.Equal(t, "order.created order.paid", s.story(n))
	}
}

func TestLockedOrderOrBadValueDelaysAndFailsNoOtherPayment(t *testing.T) {
	s := start(t)
	const orders = 60
	s.unpaid(orders)
	lock := s.db.Begin()
	defer lock.Rollback()
	require.NoError(t, lock.Exec("UPDATE orders SET address_id = 'x' WHERE id = ?", id(0)).Error)
	var blocked sync.WaitGroup
	blocked.Go(func() { _, _ = orderapi.Pay.Call(t.Context(), s.Client, report(0, "blocked")) })
	together(orders-1, func(n int) {
		if n%10 == 0 {
			refused(s, orderapi.Pay, report(n+1, strings.Repeat("x", 200)+id(n)), problem.Unavailable, "")
		}
		must(s, orderapi.Pay, report(n+1, id(n)))
	})
	require.NoError(t, lock.Commit().Error)
	blocked.Wait()
	require.Equal(t, orderapi.Paid, must(s, orderapi.Pay, report(0, "blocked")).Status)
	require.Equal(t, orders, s.number("SELECT COUNT(*) FROM orders JOIN payments ON reference = payment_reference AND order_id = id"))
}

func TestPaymentsThatWaitTogetherShareACommit(t *testing.T) {
	s := start(t)
	const orders = 600
	s.unpaid(orders)
	together(orders, func(n int) { assert.Equal(t, id(n), must(s, orderapi.Pay, report(n, id(n))).PaymentReference) })
	require.Less(t, s.number("SELECT COUNT(DISTINCT origin) FROM events"), orders/4)
	require.Equal(t, orders, s.number("SELECT COUNT(*) FROM orders WHERE payment_reference = id"))
}

func TestFreeOrderIsPaidAtOnceAndCanStillBeCancelled(t *testing.T) {
	s := start(t)
	for n, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		free := lot("free", 1, unit(n, "li"))
		free.Terms.Price = 0
		s.transaction(mode, string(mode), free).commit()
		require.Equal(t, orderapi.Paid, s.due()[0].Status)
		for range 2 {
			must(s, orderapi.Pay, orderapi.Report{OrderID: id(n), Reference: id(n)})
		}
		refused(s, orderapi.Pay, orderapi.Report{OrderID: id(n), Reference: "second" + id(n)}, problem.RefundDue, "order_paid")
		must(s, orderapi.Cancel, orderapi.Cancelling{Ref: orderapi.Ref{ID: id(n), Buyer: "li"}})
		due := s.due()
		require.Equal(t, []any{orderapi.Cancelled, true}, []any{due[0].Status, due[0].WasPaid})
		must(s, orderapi.Clear, due)
		require.Equal(t, "order.created order.paid payment.refund_due order.cancelled", s.story(n))
		s.requireLive(0)
	}
}

func TestExtendedOrdersOutliveTheirOldDeadline(t *testing.T) {
	s := start(t)
	const orders = 1000
	s.unpaid(orders)
	must(s, orderapi.Pay, report(0, "r"))
	must(s, orderapi.Clear, s.due())
	s.overdue("TRUE")
	soon, later := time.Now().Add(time.Hour), time.Now().Add(2*time.Hour)
	refused(s, orderapi.Extend, orderapi.Extension{ID: id(0), PayBy: soon}, problem.Conflict, "is paid")
	refused(s, orderapi.Extend, orderapi.Extension{ID: id(1), PayBy: time.Now().Add(-time.Hour)}, problem.Invalid, "future")
	must(s, orderapi.Extend, orderapi.Extension{ID: id(1), PayBy: later})
	for _, want := range []int{orders - 2, 0} {
		extended, err := orderapi.ExtendSale(t.Context(), s.Client, orderapi.SaleExtension{Sale: "s", PayBy: soon})
		require.NoError(t, err)
		require.Equal(t, want, extended)
	}
	require.Empty(t, s.due())
	require.WithinDuration(t, later, must(s, orderapi.GetOrder, ref(1)).PayBy, time.Millisecond)
	require.Equal(t, "order.created order.extended", s.story(orders-1))
}

func TestPurchasesAdmittedUnderAHigherLimitSettleInAnyOrder(t *testing.T) {
	s := start(t)
	three := batch.Purchase{ID: id(1), Buyer: "li", Quantity: 3}
	s.transaction(batch.Saga, "raised", lot("s", 4, three)).commit()
	s.transaction(batch.Saga, "earlier", lot("s", 1, unit(2, "li"))).commit()
	require.Equal(t, batch.Refusal{id(3): "limit_reached"}, s.transaction(batch.Saga, "over", lot("s", 1, unit(3, "li"))).refusal())
	s.requireLive(4)

	s.exec("DELETE FROM orders WHERE id = ?", id(2))
	must(s, orderapi.Restore, orderapi.Restoring{GID: "earlier", Batch: batch.Batch{lot("s", 1, unit(2, "li"))}, Limit: 4})
	s.requireLive(4)
	require.Equal(t, "order.created", s.story(2))
}
