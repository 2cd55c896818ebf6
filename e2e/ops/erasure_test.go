package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

// placesWith names each column and Redis key that has a text in it.
func placesWith(s saletest.Sale, text string) (places []string) {
	s.T.Helper()
	for _, db := range []books.Database{s.Stock, s.Orders, books.Connect(s.T, s.Stack.DTMDSN)} {
		for _, column := range db.Column("SELECT CONCAT(table_name, '.`', column_name, '`') FROM information_schema.columns WHERE table_schema = DATABASE()") {
			table, _, _ := strings.Cut(column, ".")
			if len(db.Column("SELECT 1 FROM "+table+" WHERE LOCATE(BINARY ?, BINARY "+column+") LIMIT 1", text)) > 0 {
				places = append(places, column)
			}
		}
	}
	client, ctx := s.Redis(), s.T.Context()
	for _, key := range client.Keys(ctx, s.Stack.RedisPrefix+":*").Val() {
		if strings.Contains(fmt.Sprint(client.HGetAll(ctx, key).Val(), client.ZRange(ctx, key, 0, -1).Val()), text) {
			places = append(places, key)
		}
	}
	return places
}

func TestAnErasedBuyerIsGoneFromEveryStoreAndTheBooksStillAgreeAfterACrash(t *testing.T) {
	t.Parallel()
	stack, network := saletest.Faulty(t, rig.Options{Apart: true, Without: []rig.Role{rig.Console}})
	const buyer = `private <"orn">`
	paid, cancelled := saletest.New(t, stack, batch.Saga, 5), saletest.New(t, stack, batch.TCC, 5)
	erase := func() (shopapi.Erasure, error) {
		return shopapi.EraseBuyer.Call(t.Context(), stack.Operator, shopapi.BuyerPath{Buyer: buyer})
	}
	buy := func(s saletest.Sale, seconds int) shopapi.Purchase {
		body := shopapi.NewPurchase{AddressID: "private street", Metadata: map[string]string{"note": "private note"}}
		purchase, err := stack.Buyer(buyer).Buy(t.Context(), s.ID, "key", body, seconds)
		require.NoError(t, err)
		return purchase
	}
	stalled := saletest.Stall(t, network, saletest.OrderBranch) // The TCC is rolled back, so DTM has the purchase more than once.
	buy(cancelled, 0)
	stalled()
	_, err := erase()
	require.True(t, problem.Is(err, problem.Conflict), "a queued purchase: %v", err)
	saletest.Heal(network)
	unpaid, kept, bystander := buy(cancelled, saletest.Wait).ID, paid.Pay(buy(paid, saletest.Wait).ID), paid.Buy("bystander")
	_, err = erase()
	require.True(t, problem.Is(err, problem.Conflict), "an unpaid order: %v", err)
	_, err = stack.Buyer(buyer).Cancel(t.Context(), unpaid)
	require.NoError(t, err)
	require.Greater(t, len(placesWith(paid, "private")), 5)

	saletest.Stall(t, network, func(call faults.Call) bool { return call.Path == string(orderapi.RenameOrders) })
	erasure, err := erase()
	require.NoError(t, err)
	require.False(t, erasure.Done)
	assert.Empty(t, paid.Repair().Problems, "halfway, the holds have the pseudonym and the orders do not")
	_, err = stack.Operator.Refund(t.Context(), kept, true)
	require.NoError(t, err)
	paid.Eventually(func(c *assert.CollectT) { require.Empty(c, paid.Orders.Column("SELECT id FROM orders WHERE owed")) })
	stack.Process(rig.API).Kill()
	saletest.Heal(network)
	require.NoError(t, stack.Process(rig.API).Start(t.Context()))

	paid.Eventually(func(c *assert.CollectT) { require.Empty(c, paid.Orders.Column("SELECT buyer FROM erasures")) })
	assert.Empty(t, placesWith(paid, "private"))
	order, err := stack.Operator.FindOrder(t.Context(), kept)
	require.NoError(t, err)
	assert.Equal(t, []any{erasure.Pseudonym, int64(fixture.Price)}, []any{order.Buyer, order.Amount})
	assert.Equal(t, []string{bystander}, paid.Agree(paid.ID, 1))
	paid.AwaitRemaining(4)
	paid.Clean()
	cancelled.Clean()
	assert.Equal(t, "failed: key_reused", fixture.Outcome(buy(cancelled, saletest.Wait), nil), "its order is no longer theirs")
	again, err := erase()
	require.NoError(t, err)
	assert.True(t, again.Done)
}

func TestABuyerWhoFillsAWholeBatchIsErasedAndARepairKeepsThemSo(t *testing.T) {
	t.Parallel()
	stack, network := saletest.Faulty(t, rig.Options{Without: []rig.Role{rig.Console}, Settings: map[string]string{"SECKILL_RATE": "0", "SECKILL_LANES": "1"}})
	// Under the pseudonym, which is far longer than this id, these purchases would not fit one payload.
	const buyer, purchases = "é", 1000
	s := saletest.New(t, stack, batch.Saga, purchases, fixture.Limit(purchases), func(terms *shopapi.NewSale) { terms.Price = new(int64(0)) })
	dtm := books.Connect(t, stack.DTMDSN)
	saletest.Stall(t, network, saletest.OrderBranch)
	var ids []string
	for n := range purchases {
		purchase, err := s.Ask(buyer, fmt.Sprint(n), 0)
		require.NoError(t, err)
		ids = append(ids, purchase.ID)
		if n < 2 { // With two batches under way the lane takes no more, so the rest fill the next.
			s.Eventually(func(c *assert.CollectT) { require.Len(c, dtm.Column("SELECT gid FROM trans_global"), n+1) })
		}
	}
	saletest.Heal(network)
	s.Eventually(func(c *assert.CollectT) {
		erasure, err := shopapi.EraseBuyer.Call(t.Context(), stack.Operator, shopapi.BuyerPath{Buyer: buyer})
		require.NoError(c, err)
		require.True(c, erasure.Done)
	})
	require.NotEmpty(t, dtm.Column("SELECT gid FROM trans_branch_op WHERE LOCATE(?, bin_data)", `"buyer":""`), "no payload was full")
	assert.Empty(t, dtm.Column("SELECT gid FROM trans_branch_op WHERE LOCATE(BINARY ?, bin_data)", `"é"`))

	const buyerOf = "SELECT buyer FROM orders WHERE id = ?"
	lost := ids[purchases/2]
	pseudonym := s.Orders.Column(buyerOf, lost)
	s.Orders.Change("DELETE FROM orders WHERE id = ?", lost)
	s.Repair()
	assert.Equal(t, pseudonym, s.Orders.Column(buyerOf, lost))
	s.Clean()
}
