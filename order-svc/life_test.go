package ordersvc_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

func TestStepsCanBeRepeatedAndForbiddenOnesChangeNothing(t *testing.T) {
	s := start(t)
	const unpaid, paid, cancelled, expired, refunded = 0, 1, 2, 3, 4
	s.unpaid(5)
	s.overdue("id = ?", id(expired))
	s.due()
	for range 2 {
		require.Equal(t, orderapi.Paid, must(s, orderapi.Pay, report(paid, "a")).Status)
		require.Equal(t, orderapi.Cancelled, must(s, orderapi.Cancel, orderapi.Cancelling{Ref: ref(cancelled)}).Status)
		must(s, orderapi.Pay, report(refunded, "b"))
		order := must(s, orderapi.Refund, orderapi.Refunding{ID: id(refunded)})
		require.Equal(t, orderapi.Refunded, order.Status)
		require.Equal(t, orderapi.PaymentRefunded, order.Payments[0].Status)
	}
	before := must(s, orderapi.ListOrders, orderapi.Query{})

	for n, status := range map[int]string{paid: "is paid", expired: "is expired", refunded: "is refunded"} {
		refused(s, orderapi.Cancel, orderapi.Cancelling{Ref: ref(n)}, problem.Conflict, status)
	}
	for n, status := range map[int]string{unpaid: "is unpaid", cancelled: "is cancelled", expired: "is expired", refunded: "restock set to false"} {
		refused(s, orderapi.Refund, orderapi.Refunding{ID: id(n), Restock: true}, problem.Conflict, status)
	}
	refused(s, orderapi.Cancel, orderapi.Cancelling{Ref: orderapi.Ref{ID: id(unpaid), Buyer: "stranger"}}, problem.NotFound, "")
	refused(s, orderapi.SettleRefund, orderapi.Settling{Reference: "a"}, problem.Conflict, "applied")

	require.Equal(t, before, must(s, orderapi.ListOrders, orderapi.Query{}))
	s.requireLive(2)
	s.transaction(batch.Saga, "again", lot("s", 1, unit(12, "buyer2"), unit(13, "buyer3"), unit(14, "buyer4"))).commit()
}

func TestPaymentThatCannotBeAppliedIsARefundDueOnEveryReplay(t *testing.T) {
	s := start(t)
	s.unpaid(3)
	must(s, orderapi.Pay, report(0, "first"))
	must(s, orderapi.Cancel, orderapi.Cancelling{Ref: ref(1)})
	reports := map[string]orderapi.Report{
		"order_paid":      report(0, "second"),
		"order_cancelled": report(1, "late"),
		"wrong_amount":    {OrderID: id(2), Reference: "short", Amount: price - 1},
		"wrong_currency":  {OrderID: id(2), Reference: "yen", Amount: price, Currency: "JPY"},
		"no_such_order":   report(9, "stray"),
	}
	refused(s, orderapi.Pay, reports["no_such_order"], problem.Unavailable, "again")
	must(s, orderapi.JudgeEarlyPayments, []string{id(9)})
	for reason, payment := range reports {
		refused(s, orderapi.Pay, payment, problem.RefundDue, reason)
	}
	require.Len(t, must(s, orderapi.ListPayments, orderapi.PaymentQuery{Status: orderapi.PaymentRefundDue}).Items, len(reports))
	require.Equal(t, orderapi.Unpaid, must(s, orderapi.GetOrder, ref(2)).Status)

	s.transaction(batch.Saga, "afterwards", lot("s", 1, unit(9, "li"))).commit()
	for reason, payment := range reports {
		settled := must(s, orderapi.SettleRefund, orderapi.Settling{Reference: payment.Reference})
		require.Equal(t, orderapi.PaymentRefunded, settled.Status)
		refused(s, orderapi.Pay, payment, problem.RefundDue, reason)
		settled.AlreadyRefunded = true
		require.Equal(t, settled, must(s, orderapi.SettleRefund, orderapi.Settling{Reference: payment.Reference}))
	}
	require.Equal(t, orderapi.Unpaid, must(s, orderapi.GetOrder, ref(9)).Status)
	require.Empty(t, must(s, orderapi.ListPayments, orderapi.PaymentQuery{Status: orderapi.PaymentRefundDue}).Items)
}

func TestReferenceBelongsToOnePayment(t *testing.T) {
	s := start(t)
	s.unpaid(2)
	refused(s, orderapi.Pay, orderapi.Report{OrderID: "typo", Reference: "r", Amount: price}, problem.NotFound, "")
	must(s, orderapi.Pay, report(0, "r"))
	refused(s, orderapi.Pay, report(1, "r"), problem.Conflict, id(0))
	refused(s, orderapi.Pay, orderapi.Report{OrderID: id(0), Reference: "r", Amount: 1}, problem.Conflict, "250")
	refused(s, orderapi.SettleRefund, orderapi.Settling{Reference: "R"}, problem.NotFound, "")
	require.Equal(t, orderapi.Paid, must(s, orderapi.Pay, report(1, "r ")).Status)
}

func TestOneOfManyConcurrentPaymentsIsApplied(t *testing.T) {
	s := start(t)
	s.unpaid(1)
	var together sync.WaitGroup
	for n := range 12 {
		together.Go(func() { _, _ = orderapi.Pay.Call(t.Context(), s.Client, report(0, id(n%4))) })
	}
	together.Wait()
	order := must(s, orderapi.GetOrder, ref(0))
	require.Len(t, order.Payments, 4)
	for _, payment := range order.Payments {
		require.Equal(t, payment.Reference == order.PaymentReference, payment.Status == orderapi.PaymentApplied)
	}
}

func TestPaymentAndExpiryTogetherHaveOneWinner(t *testing.T) {
	s := start(t)
	const rounds = 200
	s.unpaid(rounds)
	paid := 0
	for n := range rounds {
		s.overdue("id = ?", id(n))
		var expiry sync.WaitGroup
		expiry.Go(func() { s.due() })
		_, err := orderapi.Pay.Call(t.Context(), s.Client, report(n, id(n)))
		expiry.Wait()
		order := must(s, orderapi.GetOrder, ref(n))
		require.Len(t, order.Payments, 1)
		if err == nil {
			paid++
			require.Equal(t, []any{orderapi.Paid, orderapi.PaymentApplied}, []any{order.Status, order.Payments[0].Status})
		} else {
			require.ErrorContains(t, err, "order_expired")
			require.Equal(t, []any{orderapi.Expired, orderapi.PaymentRefundDue}, []any{order.Status, order.Payments[0].Status})
		}
	}
	s.requireLive(paid)
	require.Len(t, s.due(), rounds)
}
