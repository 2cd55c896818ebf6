package purchase_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

func TestAChangeThatRedisLosesIsMendedWhileTheSaleIsBusy(t *testing.T) {
	t.Parallel()
	stack := stacktest.PackageStack(t)
	for action, want := range map[string]string{"close": "ended", "pause": "paused"} {
		s := saletest.New(t, stack, batch.Saga, 1_000_000)
		undo, err := stack.Gates.Save(t.Context(), s.ID)
		require.NoError(t, err)
		_, err = stack.Operator.Switch(t.Context(), s.ID, action)
		require.NoError(t, err)
		require.NoError(t, undo(t.Context()))

		// Each buyer comes as soon as the last has been admitted, so the queue is never empty.
		admitted := 0
		for ; fixture.Outcome(s.Ask(buyer(admitted), "key", 0)) != want; admitted++ {
			require.Less(t, admitted, 50_000)
		}
		s.Clean()
		if action == "close" {
			assert.Equal(t, admitted, fixture.Crowd(admitted, func(n int) string { return s.Try(buyer(n), "key") })["failed: ended"])
			s.Agree(s.ID, 0)
		}
	}
}

func TestAGateThatIsTooLowIsMendedWhileBuyersBuyAndCancel(t *testing.T) {
	t.Parallel()
	s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 1_000_000)
	crowd := s.Rush(8)
	crowd.Await(100)
	require.NoError(t, s.Stack.Gates.ShiftTaken(t.Context(), s.ID, 500_000))
	s.Eventually(func(c *assert.CollectT) {
		stats, err := s.Stack.Operator.Stats(t.Context(), s.ID)
		require.NoError(c, err)
		require.InDelta(c, stats.Available, stats.GateRemaining, 1000)
	})
	crowd.Await(50)
	assert.Empty(t, crowd.Stop())
	s.Clean()
	s.AgreeAsTheyAre()
}

func TestTheReconcilersWorkFollowsTheLiveSales(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	live, ended := saletest.OneEach(t, stack, batch.Saga, 5), saletest.OneEach(t, stack, batch.Saga, 5)
	_, err := stack.Operator.Switch(t.Context(), ended.ID, "close")
	require.NoError(t, err)
	live.Stock.Change(`INSERT INTO sales (id, name, sku, total, available, price, currency, per_buyer_limit, starts_at, ends_at, pay_within,
		mode, paused, closed, version, epoch, owed, first_request)
		SELECT CONCAT('old-', seq), '', '', 1, 1, 1, 'USD', 1, NOW(), NOW(), 1, 'saga', 0, 1, 1, 1, 0, '' FROM seq_1_to_20000`)
	checked := watchBalances(network)
	require.NoError(t, stack.WipeRedis(t.Context()))
	live.Order("li", "key")
	assert.Equal(t, "ended", ended.Try("li", "key"))

	require.NoError(t, stack.Gates.ShiftTaken(t.Context(), live.ID, 4))
	live.AwaitRemaining(4)
	live.Eventually(func(c *assert.CollectT) { require.JSONEq(c, fmt.Sprintf(`{"sales":[%q]}`, live.ID), checked()) })
	assert.True(t, ended.HasGate(), "it is kept for the retention, unchecked")
}

func TestAnIdleGateGoesAndIsBuiltAgainOnDemand(t *testing.T) {
	t.Parallel()
	s := saletest.OneEach(t, stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.Console}, Settings: map[string]string{"SECKILL_RETENTION": "2s"}}), batch.Saga, 2)
	won := s.Order("li", "key")
	s.Eventually(func(c *assert.CollectT) { require.False(c, s.HasGate()) })
	assert.Equal(t, won, s.Order("li", "key"))
	assert.Equal(t, "limit_reached", s.Try("li", "another key"))
	s.Order("wu", "key")
	assert.Equal(t, "sold_out", s.Try("xu", "key"))
}

func TestAWithdrawalAndAPurchaseNeverBothGetTheSameUnit(t *testing.T) {
	t.Parallel()
	for range 10 {
		s := saletest.OneEach(t, stacktest.PackageStack(t), batch.Saga, 20)
		var withdrawal sync.WaitGroup
		var refused error
		answers := fixture.Crowd(20, func(n int) string {
			if n == 0 {
				withdrawal.Go(func() { _, refused = s.Stack.Operator.Restock(t.Context(), s.ID, "key", -15) })
			}
			return s.Try(buyer(n), "key")
		})
		withdrawal.Wait()
		want := map[string]int{"ordered": 20}
		if refused == nil {
			want = map[string]int{"ordered": 5, "sold_out": 15}
		}
		require.Equal(t, want, answers, "the withdrawal: %v", refused)
	}
}

func TestAPurchaseThatIsQueuedWithNoEntryIsNamedAndItsUnitsReturn(t *testing.T) {
	t.Parallel()
	stack, network := saletest.Faulty(t, rig.Options{Without: []rig.Role{rig.Console}, Settings: map[string]string{"SECKILL_BATCH": "1", "SECKILL_LANES": "1"}})
	s := saletest.OneEach(t, stack, batch.Saga, 3)
	network.SetRule(cutOff(rig.Orchestrator))
	s.Queue("first")
	s.Queue("second")
	s.Eventually(func(c *assert.CollectT) { require.Len(c, s.Audit().InFlight, 2) })
	stranded := s.Queue("third")
	require.NoError(t, stack.Gates.DropWaiting(t.Context(), s.ID))

	s.Eventually(func(c *assert.CollectT) {
		problems := s.Audit().Problems
		require.Len(c, problems, 1)
		require.Equal(c, []any{"stranded", []string{stranded}}, []any{problems[0].Kind, problems[0].Purchases})
	})
	assert.Equal(t, "queued", fixture.Outcome(s.Send("third")))
	assert.Len(t, s.Repair().Repaired, 1)
	s.AwaitRemaining(1)
	network.SetRule(nil)
	assert.Equal(t, stranded, s.Buy("third"))
	s.Agree(s.ID, 3)
	s.Clean()
}

func TestAnUnusedSaleCanBeCorrectedOrDeletedAndAUsedOneOnlyInPart(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	s := saletest.OneEach(t, stack, batch.Saga, 5)
	edit := func(change shopapi.SaleEdit) string {
		_, err := stack.Operator.EditSale(t.Context(), s.ID, change)
		return fixture.Outcome(shopapi.Purchase{Status: "edited"}, err)
	}
	remove := func() string {
		_, err := shopapi.DeleteSale.Call(t.Context(), stack.Operator, shopapi.SalePath{Sale: s.ID})
		return fixture.Outcome(shopapi.Purchase{Status: "deleted"}, err)
	}
	require.Equal(t, "deleted", remove())
	assert.Equal(t, "not_found", s.Try("li", "key"))
	_, err := fixture.Open(t.Context(), stack, s.ID, batch.Saga, 1)
	require.NoError(t, err)
	require.Equal(t, "edited", edit(shopapi.SaleEdit{Stock: new(int64(3)), Currency: new("eur"), Mode: new(batch.TCC)}))

	network.SetRule(cutOff(rig.Orchestrator))
	require.Equal(t, "queued", fixture.Outcome(s.Ask("li", "first", 0)))
	assert.Equal(t, "conflict", edit(shopapi.SaleEdit{Currency: new("USD")}), "though no database has the purchase yet")
	assert.Equal(t, "conflict", remove())
	require.Equal(t, "edited", edit(shopapi.SaleEdit{PerBuyerLimit: new(2)}))
	require.Equal(t, "queued", fixture.Outcome(s.Ask("li", "second", 0)))
	require.Equal(t, "edited", edit(shopapi.SaleEdit{PerBuyerLimit: new(1)}))
	network.SetRule(nil)
	order, err := shopapi.GetOwnOrder.Call(t.Context(), stack.Buyer("li"), shopapi.OrderPath{ID: s.Order("li", "first")})
	require.NoError(t, err)
	assert.Equal(t, "EUR", order.Currency)
	s.Order("li", "second")
	assert.Equal(t, "limit_reached", s.Try("li", "third"))
	s.Clean()
}

// watchBalances returns a function that gives the reconciler's latest question to the stock service.
func watchBalances(network *faults.Proxy) (latest func() string) {
	var question atomic.Value
	question.Store("")
	network.Observe(func(delivery faults.Delivery) {
		if delivery.Path == string(stockapi.ReadBalance) {
			question.Store(strings.TrimSpace(string(delivery.Body)))
		}
	})
	return func() string { return question.Load().(string) }
}
