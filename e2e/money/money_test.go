// Package money_test follows payments, refunds and their events through a whole stack.
package money_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func reportRefund(s saletest.Sale, id string, refund shopapi.RefundReport) shopapi.Order {
	s.T.Helper()
	refund.Reference += id
	order, err := shopapi.ReportRefund.Call(s.T.Context(), s.Stack.Payments, shopapi.ToOrder[shopapi.RefundReport]{ID: id, Body: refund})
	require.NoError(s.T, err)
	return order
}

func orderOf(s saletest.Sale, id string) shopapi.Order {
	s.T.Helper()
	order, err := s.Stack.Operator.FindOrder(s.T.Context(), id)
	require.NoError(s.T, err)
	return order
}

func TestUnitsOfPartialRefundsGoOnSaleOnceAndSurviveARebuild(t *testing.T) {
	stack := stacktest.PackageStack(t)
	for _, mode := range saletest.Modes {
		s := saletest.New(t, stack, mode, 4, fixture.Limit(4))
		purchase, err := stack.Buyer("li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{Quantity: new(4)}, saletest.Wait)
		require.NoError(t, err)
		_, err = stack.Payments.Pay(t.Context(), purchase.ID, purchase.ID, 4*saletest.Price)
		require.NoError(t, err)
		for range 2 {
			reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "returned", Amount: new(int64(saletest.Price)), Quantity: 1})
			reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "broken", Amount: new(int64(saletest.Price)), Quantity: 1, Restock: new(false)})
		}
		s.Clean()
		s.AwaitRemaining(1)
		require.NoError(t, stack.Gates.Delete(t.Context(), s.ID))
		s.Order("li", "within the limit again")
		require.Equal(t, "sold_out", s.Try("wang", ""))

		last := reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "rest", Amount: new(int64(2 * saletest.Price))})
		require.Equal(t, []any{orderapi.Refunded, 4}, []any{last.Status, last.RefundedQuantity})
		s.AwaitRemaining(2)
		s.Clean()
		stats, err := stack.Operator.Stats(t.Context(), s.ID)
		require.NoError(t, err)
		require.Equal(t, []int64{4 * saletest.Price, 4 * saletest.Price}, []int64{*stats.PaidAmount, *stats.RefundedAmount})
	}
}

func TestUnitsThatComeBackAfterTheMoneyAreStillRestockedOrWrittenOff(t *testing.T) {
	for restocked, want := range map[bool][]int64{true: {3, 2}, false: {0, 1}} {
		s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 3, fixture.Limit(3))
		purchase, err := s.Stack.Buyer("li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{Quantity: new(3)}, saletest.Wait)
		require.NoError(t, err)
		_, err = s.Stack.Payments.Pay(t.Context(), purchase.ID, purchase.ID, 3*saletest.Price)
		require.NoError(t, err)
		reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "money", Amount: new(int64(3 * saletest.Price)), Restock: &restocked})
		s.Clean()
		s.AwaitRemaining(want[0])
		for range 2 {
			reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "parcel", Amount: new(int64(0)), Quantity: 1, Restock: new(!restocked)})
		}
		s.AwaitRemaining(want[1])
		s.Clean()
		s.Eventually(func(c *assert.CollectT) {
			events, err := shopapi.ListEvents.Call(t.Context(), s.Stack.Operator, shopapi.EventsQuery{Order: purchase.ID})
			require.NoError(c, err)
			require.Len(c, events.Items, 4, "created, paid, refunded, and the return once")
			require.Equal(c, orderapi.EventOrderUnitsReturned, events.Items[3].Type)
		})
	}
}

func TestRepairRestoresALostOrderWithItsPartialRefund(t *testing.T) {
	s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 2)
	purchase, err := s.Stack.Buyer("li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{Quantity: new(2)}, saletest.Wait)
	require.NoError(t, err)
	_, err = s.Stack.Payments.Pay(t.Context(), purchase.ID, purchase.ID, 2*saletest.Price)
	require.NoError(t, err)
	reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "one", Amount: new(int64(5)), Quantity: 1})
	s.Clean()
	s.Orders.Change("DELETE FROM orders WHERE id = ?", purchase.ID)
	s.Repair()
	s.Clean()
	order := orderOf(s, purchase.ID)
	require.Equal(t, []any{orderapi.Paid, int64(5), 1}, []any{order.Status, order.RefundedAmount, order.RefundedQuantity})
	require.False(t, order.CreatedAt.After(*order.PaidAt))
	s.AwaitRemaining(1)
}

func TestStatsCountOrdersWithoutAGate(t *testing.T) {
	s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 5)
	s.Pay(s.Buy("pays"))
	s.Buy("waits")
	_, err := s.Stack.Operator.CancelAny(t.Context(), s.Buy("cancels"))
	require.NoError(t, err)
	s.Clean()
	var stats shopapi.Stats
	s.Eventually(func(c *assert.CollectT) { // The reconciler may build the gate again before it is read.
		require.NoError(c, s.Stack.Gates.Delete(t.Context(), s.ID))
		stats, err = s.Stack.Operator.Stats(t.Context(), s.ID)
		require.NoError(c, err)
		require.False(c, stats.GateBuilt)
	})
	require.EqualValues(t, 3, stats.Ordered)
}

func TestFreeOrderIsSoldAtOnceAndItsCancelReturnsTheUnit(t *testing.T) {
	for _, mode := range saletest.Modes {
		s := saletest.New(t, stacktest.PackageStack(t), mode, 1, func(terms *shopapi.NewSale) { terms.Price = new(int64(0)) })
		id := s.Order("li", "")
		require.Equal(t, orderapi.Paid, orderOf(s, id).Status)
		s.Clean()
		require.Equal(t, []string{"sold"}, s.Stock.Column("SELECT state FROM holds WHERE sale_id = ?", s.ID))
		_, err := s.Stack.Buyer("li").Cancel(t.Context(), id)
		require.NoError(t, err)
		s.AwaitRemaining(1)
		s.Clean()
	}
}

func TestPaymentRightAfterThe202IsApplied(t *testing.T) {
	t.Parallel()
	stack, proxy := saletest.Faulty(t, rig.Options{})
	s := saletest.New(t, stack, batch.Saga, 10)
	_, err := stack.Payments.Pay(t.Context(), "00000000000000000000000a", "stray", 1)
	require.True(t, problem.Is(err, problem.RefundDue), "a payment for no purchase is due at once: %v", err)

	stalled := saletest.Stall(t, proxy, saletest.OrderBranch)
	id := s.Queue("li")
	stalled()
	_, err = stack.Payments.Pay(t.Context(), id, "pay-"+id, saletest.Price)
	require.True(t, problem.Is(err, problem.Unavailable), "%v", err)
	saletest.Heal(proxy)
	s.Eventually(func(c *assert.CollectT) { // with no second report
		assert.Equal(c, []string{"paid"}, s.Orders.Column("SELECT status FROM orders WHERE id = ?", id))
	})
	s.Pay(id)
	s.Clean()
}

func TestOrdersOutliveARedisOutageThatIsLongerThanTheirWindow(t *testing.T) {
	t.Parallel()
	stack := stacktest.PrivateStack(t, rig.Options{})
	s := saletest.New(t, stack, batch.Saga, 10)
	direct, behindBalancer := s.Buy("li"), s.Buy("wang")
	stack.Redis.Kill()
	s.Pay(direct)
	// A balancer that follows /readyz sends nothing now. The deadline passes, and the outage lasts long enough to count.
	silentFor := func(seconds int) {
		s.Eventually(func(c *assert.CollectT) {
			assert.Equal(c, []string{"1"}, s.Orders.Column("SELECT beat_at < NOW(3) - INTERVAL ? SECOND FROM heartbeat", seconds))
		})
	}
	silentFor(5)
	s.Orders.Change("UPDATE orders SET pay_by = NOW(3) WHERE id = ?", behindBalancer)
	silentFor(11)
	require.NoError(t, stack.Redis.Start(t.Context()))
	s.Eventually(func(c *assert.CollectT) { assert.True(c, orderOf(s, behindBalancer).PayBy.After(time.Now())) })
	s.Pay(behindBalancer)
	s.Clean()
}
