package shop_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func TestCancelledExpiredAndRefundedUnitsCanBeBoughtAgainAndPaidOnesCannot(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode batch.Mode) {
		s, ctx := newSale(t, sharedStack(t), 4, shopapi.NewSale{Mode: mode}), t.Context()
		s.paidOrder("pays")
		cancelled, expired, refunded := s.order("cancels"), s.order("forgets"), s.paidOrder("regrets")
		s.requireRefusal("late", problem.SoldOut)

		require.NoError(t, makeOverdue(database(t, s.OrderDSN), expired))
		for range 2 {
			_, err := s.as("cancels").Cancel(ctx, cancelled)
			require.NoError(t, err)
			_, err = s.Operator.Refund(ctx, refunded, true)
			require.NoError(t, err)
		}
		s.awaitUnits(3, 4)
		s.requireRefusal("pays", problem.LimitReached)
		for _, name := range []string{"cancels", "forgets", "regrets"} {
			s.order(name)
		}
		s.requireRefusal("late", problem.SoldOut)
		s.awaitCleanAudit()
	})
}

func TestUnpaidOrderExpiresByItselfAndALatePaymentIsARefundDue(t *testing.T) {
	s := newSale(t, sharedStack(t), 1, shopapi.NewSale{PayWithinSeconds: new(1)})
	id := s.order("li")
	s.awaitUnits(1, 1)
	_, err := s.Payments.Pay(t.Context(), id, s.id, price)
	requireProblem(t, err, problem.RefundDue)

	// Support gets from the reference to the transaction in two calls.
	payments, err := s.Operator.Payments(t.Context(), orderapi.PaymentQuery{Reference: s.id})
	require.NoError(t, err)
	require.Equal(t, "order_expired", payments.Items[0].Reason)
	order, err := s.Operator.FindOrder(t.Context(), payments.Items[0].OrderID)
	require.NoError(t, err)
	require.Equal(t, orderapi.Expired, order.Status)
	require.NotEmpty(t, order.GID)
}

func TestRefundWithoutRestockKeepsTheUnitOffSale(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode batch.Mode) {
		s := newSale(t, sharedStack(t), 1, shopapi.NewSale{Mode: mode})
		order, err := s.Operator.Refund(t.Context(), s.paidOrder("li"), false)
		require.NoError(t, err)
		require.Equal(t, orderapi.Refunded, order.Status)
		s.awaitUnits(0, 0)
		s.requireRefusal("wu", problem.SoldOut)
		s.awaitCleanAudit()
	})
}

func TestPaymentRacingExpirySellsTheUnitOrReturnsItWithARefundDue(t *testing.T) {
	const units = 200
	s, ctx := newSale(t, sharedStack(t), units, shopapi.NewSale{}), t.Context()
	orders, ids := database(t, s.OrderDSN), make([]string, units)
	var crowd sync.WaitGroup
	for n := range units {
		crowd.Go(func() { ids[n] = s.order(fmt.Sprint(n)) })
	}
	crowd.Wait()
	// Each payment wakes the relay, whose next round of expiry races the payments after it.
	const together = 10
	for first := 0; first < units; first += together {
		for _, id := range ids[first : first+together] {
			crowd.Go(func() {
				assert.NoError(t, makeOverdue(orders, id))
				_, err := s.Payments.Pay(ctx, id, id, price)
				assert.True(t, err == nil || problem.Is(err, problem.RefundDue), "%v", err)
			})
		}
		crowd.Wait()
	}
	var returned int64
	for _, id := range ids {
		order, err := s.Operator.FindOrder(ctx, id)
		require.NoError(t, err)
		require.Contains(t, []string{"paid applied", "expired refund_due"}, fmt.Sprint(order.Status, " ", order.Payments[0].Status))
		if order.Status == orderapi.Expired {
			returned++
		}
	}
	t.Logf("%d of %d expired first", returned, units)
	s.awaitUnits(returned, units)
	s.awaitCleanAudit()
}

func TestSomeoneElsesPurchaseOrOrderIsNotFound(t *testing.T) {
	s, ctx := newSale(t, sharedStack(t), 1, shopapi.NewSale{}), t.Context()
	id, stranger := s.order("li"), s.as("Li")
	_, err := stranger.Purchase(ctx, s.id, id, 0)
	requireProblem(t, err, problem.NotFound)
	_, err = stranger.Order(ctx, id)
	requireProblem(t, err, problem.NotFound)
	_, err = stranger.Cancel(ctx, id)
	requireProblem(t, err, problem.NotFound)
	require.Empty(t, newBrowser(t, s.Rig).send(stranger.Token, "GET /v1/orders?buyer="+s.buyer("li"), "").field("items"))
}
