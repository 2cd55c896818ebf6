package shop_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func TestRestockCountsOnceForEachKeyAndCannotWithdrawSoldUnits(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 1), t.Context()
	s.OrderAs("li")
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() {
			_, err := s.Stack.Operator.Restock(ctx, s.ID, "delivery", 3)
			assert.NoError(t, err)
		})
	}
	together.Wait()
	s.AwaitUnits(3, 4)

	_, err := s.Stack.Operator.Restock(ctx, s.ID, "delivery", 4)
	saletest.RequireProblem(t, err, problem.KeyReused)
	_, err = s.Stack.Operator.Restock(ctx, s.ID, "damage", -4)
	saletest.RequireProblem(t, err, problem.NotEnoughStock)
	for range 2 {
		_, err = s.Stack.Operator.Restock(ctx, s.ID, "damage", -3)
		require.NoError(t, err)
	}
	s.RequireRefusal("wu", problem.SoldOut)
	s.AwaitUnits(0, 1)
}

func TestPauseEditAndCloseTakeEffectAtOnceAndSpareEarlierOrders(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 5), t.Context()
	do := func(action string, want shopapi.SaleStatus) {
		changed, err := s.Stack.Operator.Switch(ctx, s.ID, action)
		require.NoError(t, err)
		require.Equal(t, want, changed.Status)
	}
	early := s.OrderAs("early")
	do("pause", shopapi.Paused)
	s.RequireRefusal("late", problem.Paused)
	_, err := s.Stack.Operator.EditSale(ctx, s.ID, shopapi.SaleEdit{Price: new(int64(5))})
	require.NoError(t, err)
	do("resume", shopapi.Open)
	late := s.OrderAs("late")
	do("close", shopapi.Ended)
	do("close", shopapi.Ended)
	s.RequireRefusal("last", problem.Ended)

	for id, amount := range map[string]int64{early: price, late: 5} {
		_, err = s.Stack.Payments.Pay(ctx, id, id, amount)
		require.NoError(t, err)
	}
}

// walk reads a whole list, two items at a time.
func walk[Item any](t *testing.T, id func(Item) string, read func(page.Request) (page.List[Item], error)) (ids []string) {
	t.Helper()
	for request := (page.Request{Limit: 2}); ; {
		list, err := read(request)
		require.NoError(t, err)
		require.LessOrEqual(t, len(list.Items), 2)
		ids = append(ids, page.Map(list, id).Items...)
		if list.Next == nil {
			return ids
		}
		request.Cursor = *list.Next
	}
}

func TestEveryListPagesThroughEachItemOnce(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 5, fixture.Limit(5)), t.Context()
	var newestFirst []string
	for range 5 {
		newestFirst = slices.Insert(newestFirst, 0, s.Pay(s.OrderAs("li")))
	}
	_, err := s.Stack.Operator.Refund(ctx, newestFirst[2], true)
	require.NoError(t, err)
	orderID := func(o shopapi.Order) string { return o.ID }

	require.Equal(t, newestFirst, walk(t, orderID, func(p page.Request) (page.List[shopapi.Order], error) {
		return shopapi.ListOwnOrders.Call(ctx, s.As("li"), shopapi.OwnOrdersQuery{Request: p})
	}))
	require.Equal(t, newestFirst, walk(t, orderID, func(p page.Request) (page.List[shopapi.Order], error) {
		return s.Stack.Operator.FindOrders(ctx, orderapi.Query{Sale: s.ID, Page: p})
	}))
	require.ElementsMatch(t, newestFirst, walk(t, func(p shopapi.Purchase) string { return p.ID },
		func(p page.Request) (page.List[shopapi.Purchase], error) {
			return shopapi.ListOwnPurchases.Call(ctx, s.As("li"), shopapi.SalePage{Sale: s.ID, Request: p})
		}))
	payments := walk(t, func(p shopapi.Payment) string { return p.OrderID }, func(p page.Request) (page.List[shopapi.Payment], error) {
		return s.Stack.Operator.Payments(ctx, orderapi.PaymentQuery{Page: p})
	})
	require.Equal(t, newestFirst, slices.DeleteFunc(payments, func(id string) bool { return !slices.Contains(newestFirst, id) }))

	others := []string{saletest.OneEach(t, s.Stack, batch.Saga, 0).ID, saletest.OneEach(t, s.Stack, batch.Saga, 0).ID, s.ID}
	sales := walk(t, func(s shopapi.Sale) string { return s.ID }, func(p page.Request) (page.List[shopapi.Sale], error) {
		return shopapi.ListSales.Call(ctx, s.Stack.Operator, shopapi.SalesQuery{Request: p})
	})
	require.Subset(t, sales, others)
	require.IsIncreasing(t, sales)
}
