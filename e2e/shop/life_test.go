package shop_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func TestCancelledExpiredAndRefundedUnitsCanBeBoughtAgainAndPaidOnesCannot(t *testing.T) {
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		s, ctx := saletest.OneEach(t, sharedStack(t), mode, 4), t.Context()
		s.Pay(s.OrderAs("pays"))
		cancelled, expired, refunded := s.OrderAs("cancels"), s.OrderAs("forgets"), s.Pay(s.OrderAs("regrets"))
		s.RequireRefusal("late", problem.SoldOut)

		s.MakeOverdue(expired)
		for range 2 {
			_, err := s.As("cancels").Cancel(ctx, cancelled)
			require.NoError(t, err)
			_, err = s.Stack.Operator.Refund(ctx, refunded, true)
			require.NoError(t, err)
		}
		s.AwaitUnits(3, 4)
		s.RequireRefusal("pays", problem.LimitReached)
		for _, name := range []string{"cancels", "forgets", "regrets"} {
			s.OrderAs(name)
		}
		s.RequireRefusal("late", problem.SoldOut)
		s.Clean()
	})
}

func TestUnpaidOrderExpiresByItselfAndALatePaymentIsARefundDue(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1, func(terms *shopapi.NewSale) { terms.PayWithinSeconds = new(1) })
	id := s.OrderAs("li")
	s.AwaitUnits(1, 1)
	_, err := s.Stack.Payments.Pay(t.Context(), id, s.ID, price)
	saletest.RequireProblem(t, err, problem.RefundDue)

	// Support gets from the reference to the transaction in two calls.
	payments, err := s.Stack.Operator.Payments(t.Context(), orderapi.PaymentQuery{Reference: s.ID})
	require.NoError(t, err)
	require.Equal(t, "order_expired", payments.Items[0].Reason)
	order, err := s.Stack.Operator.FindOrder(t.Context(), payments.Items[0].OrderID)
	require.NoError(t, err)
	require.Equal(t, orderapi.Expired, order.Status)
	require.NotEmpty(t, order.GID)
}

func TestRefundWithoutRestockKeepsTheUnitOffSale(t *testing.T) {
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		s := saletest.OneEach(t, sharedStack(t), mode, 1)
		order, err := s.Stack.Operator.Refund(t.Context(), s.Pay(s.OrderAs("li")), false)
		require.NoError(t, err)
		require.Equal(t, orderapi.Refunded, order.Status)
		s.AwaitUnits(0, 0)
		s.RequireRefusal("wu", problem.SoldOut)
		s.Clean()
	})
}

func TestPaymentRacingExpirySellsTheUnitOrReturnsItWithARefundDue(t *testing.T) {
	const units = 200
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, units), t.Context()
	ids := make([]string, units)
	var crowd sync.WaitGroup
	for n := range units {
		crowd.Go(func() { ids[n] = s.OrderAs(fmt.Sprint(n)) })
	}
	crowd.Wait()
	// Each payment wakes the relay, whose next round of expiry races the payments after it.
	const together = 10
	for first := 0; first < units; first += together {
		for _, id := range ids[first : first+together] {
			crowd.Go(func() {
				s.MakeOverdue(id)
				_, err := s.Stack.Payments.Pay(ctx, id, id, price)
				assert.True(t, err == nil || problem.Is(err, problem.RefundDue), "%v", err)
			})
		}
		crowd.Wait()
	}
	var returned int64
	for _, id := range ids {
		order, err := s.Stack.Operator.FindOrder(ctx, id)
		require.NoError(t, err)
		require.Contains(t, []string{"paid applied", "expired refund_due"}, fmt.Sprint(order.Status, " ", order.Payments[0].Status))
		if order.Status == orderapi.Expired {
			returned++
		}
	}
	t.Logf("%d of %d expired first", returned, units)
	s.AwaitUnits(returned, units)
	s.Clean()
}

func TestSomeoneElsesPurchaseOrOrderIsNotFound(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 1), t.Context()
	id, stranger := s.OrderAs("li"), s.As("Li")
	_, err := stranger.Purchase(ctx, s.ID, id, 0)
	saletest.RequireProblem(t, err, problem.NotFound)
	_, err = shopapi.GetOwnOrder.Call(ctx, stranger, shopapi.OrderPath{ID: id})
	saletest.RequireProblem(t, err, problem.NotFound)
	_, err = stranger.Cancel(ctx, id)
	saletest.RequireProblem(t, err, problem.NotFound)
	require.Empty(t, newBrowser(t, s.Stack).send(stranger.Token, "GET /v1/orders?buyer="+s.Own("li"), "").field("items"))
}
