package shop_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func TestRestockCountsOnceForEachKeyAndCannotWithdrawSoldUnits(t *testing.T) {
	s, ctx := newSale(t, sharedStack(t), 1, shopapi.NewSale{}), t.Context()
	s.order("li")
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() {
			_, err := s.Operator.Restock(ctx, s.id, "delivery", 3)
			assert.NoError(t, err)
		})
	}
	together.Wait()
	s.awaitUnits(3, 4)

	_, err := s.Operator.Restock(ctx, s.id, "delivery", 4)
	requireProblem(t, err, problem.KeyReused)
	_, err = s.Operator.Restock(ctx, s.id, "damage", -4)
	requireProblem(t, err, problem.NotEnoughStock)
	for range 2 {
		_, err = s.Operator.Restock(ctx, s.id, "damage", -3)
		require.NoError(t, err)
	}
	s.requireRefusal("wu", problem.SoldOut)
	s.awaitUnits(0, 1)
}

func TestPauseEditAndCloseTakeEffectAtOnceAndSpareEarlierOrders(t *testing.T) {
	s, ctx := newSale(t, sharedStack(t), 5, shopapi.NewSale{}), t.Context()
	do := func(action string, want shopapi.SaleStatus) {
		changed, err := s.Operator.Switch(ctx, s.id, action)
		require.NoError(t, err)
		require.Equal(t, want, changed.Status)
	}
	early := s.order("early")
	do("pause", shopapi.Paused)
	s.requireRefusal("late", problem.Paused)
	_, err := s.Operator.EditSale(ctx, s.id, shopapi.SaleEdit{Price: new(int64(5))})
	require.NoError(t, err)
	do("resume", shopapi.Open)
	late := s.order("late")
	do("close", shopapi.Ended)
	do("close", shopapi.Ended)
	s.requireRefusal("last", problem.Ended)

	for id, amount := range map[string]int64{early: price, late: 5} {
		_, err = s.Payments.Pay(ctx, id, id, amount)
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
	s, ctx := newSale(t, sharedStack(t), 5, shopapi.NewSale{PerBuyerLimit: new(5)}), t.Context()
	var newestFirst []string
	for range 5 {
		newestFirst = slices.Insert(newestFirst, 0, s.paidOrder("li"))
	}
	_, err := s.Operator.Refund(ctx, newestFirst[2], true)
	require.NoError(t, err)
	orderID := func(o shopapi.Order) string { return o.ID }

	require.Equal(t, newestFirst, walk(t, orderID, func(p page.Request) (page.List[shopapi.Order], error) { return s.as("li").Orders(ctx, p) }))
	require.Equal(t, newestFirst, walk(t, orderID, func(p page.Request) (page.List[shopapi.Order], error) {
		return s.Operator.FindOrders(ctx, orderapi.Query{Sale: s.id, Page: p})
	}))
	require.ElementsMatch(t, newestFirst, walk(t, func(p shopapi.Purchase) string { return p.ID },
		func(p page.Request) (page.List[shopapi.Purchase], error) { return s.as("li").Purchases(ctx, s.id, p) }))
	payments := walk(t, func(p shopapi.Payment) string { return p.OrderID }, func(p page.Request) (page.List[shopapi.Payment], error) {
		return s.Operator.Payments(ctx, orderapi.PaymentQuery{Page: p})
	})
	require.Equal(t, newestFirst, slices.DeleteFunc(payments, func(id string) bool { return !slices.Contains(newestFirst, id) }))

	others := []string{newSale(t, s.Rig, 0, shopapi.NewSale{}).id, newSale(t, s.Rig, 0, shopapi.NewSale{}).id, s.id}
	sales := walk(t, func(s shopapi.Sale) string { return s.ID }, func(p page.Request) (page.List[shopapi.Sale], error) { return s.Operator.Sales(ctx, p) })
	require.Subset(t, sales, others)
	require.IsIncreasing(t, sales)
}
