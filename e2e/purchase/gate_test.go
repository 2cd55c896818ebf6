package purchase_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stock-svc/stockapi"
)

func TestTheDatabasesRefuseWhatAWrongGateAdmits(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	for _, mode := range saletest.Modes {
		high, forgetful := saletest.OneEach(t, stack, mode, 20), saletest.OneEach(t, stack, mode, 20)
		forgetful.Order("li", "first")
		// Without the stock service nothing settles, and the reconciler cannot mend the gates before the test has used them.
		network.SetRule(cutOff(rig.Stock))
		require.Equal(t, "queued", fixture.Outcome(high.Ask(buyer(0), "key", 0)))
		require.Equal(t, "queued", fixture.Outcome(forgetful.Ask("wu", "key", 0)))
		require.NoError(t, stack.Gates.ShiftTaken(t.Context(), high.ID, -10))
		_, err := stack.Gates.ForgetBuyers(t.Context(), forgetful.ID, "li")
		require.NoError(t, err)
		require.Equal(t, map[string]int{"queued": 30, "sold_out": 10}, fixture.Crowd(40, func(n int) string { return fixture.Outcome(high.Ask(buyer(n), "key", 0)) }))
		require.Equal(t, "queued", fixture.Outcome(forgetful.Ask("li", "second", 0)))
		network.SetRule(nil)

		assert.Equal(t, map[string]int{"ordered": 20, "failed: sold_out": 10, "sold_out": 10}, fixture.Crowd(40, func(n int) string { return high.Try(buyer(n), "key") }))
		high.Agree(high.ID, 20)
		assert.Equal(t, "failed: limit_reached", forgetful.Try("li", "second"))
		forgetful.Agree(forgetful.ID, 2)
		forgetful.AwaitRemaining(18)
		_, err = stack.Operator.Restock(t.Context(), high.ID, "key", 3)
		require.NoError(t, err)
		high.AwaitRemaining(3)
	}
}

func TestAGateThatIsTooLowIsMendedUnasked(t *testing.T) {
	eachMode(t, 5, func(t *testing.T, s saletest.Sale) {
		won := s.Order("li", "key")
		require.NoError(t, s.Stack.Gates.ShiftTaken(t.Context(), s.ID, 4))
		s.AwaitRemaining(4)
		assert.Equal(t, won, s.Order("li", "key"))
		assert.Equal(t, "limit_reached", s.Try("li", "another key"))
	})
}

func TestAChangeOfASaleReachesTheGateThoughItsAPIDiedBetweenTheTwo(t *testing.T) {
	eachMode(t, 5, func(t *testing.T, s saletest.Sale) {
		stock := rpc.Client{URL: s.Stack.StockURL, Token: s.Stack.StockToken}
		_, err := stockapi.Restock.Call(t.Context(), stock, stockapi.Restocking{Sale: s.ID, Key: "key", Units: 2})
		require.NoError(t, err)
		_, err = stockapi.EditSale.Call(t.Context(), stock, stockapi.Edit{Sale: s.ID, Paused: new(true)})
		require.NoError(t, err)
		require.Eventually(t, func() bool { return len(s.Stock.Column("SELECT id FROM sales WHERE id = ? AND owed", s.ID)) == 0 }, books.Patience, books.Poll)
		assert.Equal(t, "paused", s.Try("li", ""))
		again, err := s.Stack.Operator.Restock(t.Context(), s.ID, "key", 2)
		require.NoError(t, err)
		assert.EqualValues(t, 7, again.Remaining)
	})
}

func TestAReturnThatIsRelayedAgainAndAgainComesBackOnce(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	s := saletest.OneEach(t, stack, batch.Saga, 1)
	var attempts atomic.Int64
	network.SetRule(func(call faults.Call) faults.Fault {
		return faults.Fault{DropRequest: call.Path == string(orderapi.Clear) && attempts.Add(1) > 0}
	})
	_, err := stack.Buyer("li").Cancel(t.Context(), s.Order("li", "first"))
	require.NoError(t, err)
	s.AwaitRemaining(1)
	s.Order("li", "second")
	sinceResale := attempts.Load()
	require.Eventually(t, func() bool { return attempts.Load() > sinceResale+4 }, books.Patience, books.Poll)
	assert.Equal(t, "sold_out", s.Try("wu", "key"))
	assert.Equal(t, "limit_reached", s.Try("li", "third"))
	s.Agree(s.ID, 1)
}

func TestTwoAPIInstancesShareOutcomesAndReturns(t *testing.T) {
	stack, network := proxied(t, rig.Options{Instances: map[rig.Role]int{rig.API: 2}})
	s := saletest.OneEach(t, stack, batch.Saga, 1)
	at := func(instance int, name string) shopapi.Client {
		return shopapi.Client{URL: stack.Processes(rig.API)[instance].URLs[rig.API], Token: stack.Token(name)}
	}
	network.SetRule(cutOff(rig.Orchestrator))
	queued, err := at(0, "li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	waited := make(chan string, 1)
	go func() { waited <- fixture.Outcome(at(1, "li").Purchase(t.Context(), s.ID, queued.ID, wait)) }()
	assert.Equal(t, "queued", fixture.Outcome(at(1, "li").Purchase(t.Context(), s.ID, queued.ID, 1)), "a wait that runs out")
	network.SetRule(nil)
	assert.Equal(t, "ordered", <-waited)

	buyElsewhere := func() string {
		return fixture.Outcome(at(1, "wu").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{}, wait))
	}
	require.Equal(t, "sold_out", buyElsewhere())
	_, err = at(0, "li").Cancel(t.Context(), queued.ID)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return buyElsewhere() == "ordered" }, books.Patience, 4*books.Poll)
	s.Agree(s.ID, 1)
}
