package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/orchestrator/flow"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

var shortRetention = rig.Options{Settings: map[string]string{"SECKILL_RETENTION": "2s"}}

func barrierRows(s saletest.Sale, gid string) []string {
	const query = "SELECT op FROM barrier WHERE gid = ?"
	return append(s.Stock.Column(query, gid), s.Orders.Column(query, gid)...)
}

func TestRetentionKeepsOrdersAndAPurgedGIDDoesNoHarm(t *testing.T) {
	t.Parallel()
	stack := stacktest.Stack(t, shortRetention)
	stalledSettler := flow.New(flow.Config{DTM: stack.DTM})
	stock := flow.Branch[batch.Batch]{Name: "stock", URL: stack.StockURL + stockapi.BranchPath, Secret: stack.StockToken}
	orders := flow.Branch[batch.Batch]{Name: "orders", URL: stack.OrderURL + orderapi.BranchPath, Secret: stack.OrderToken, PointOfNoReturn: true}
	plans := map[batch.Mode]func(...flow.Step) flow.Plan{batch.Saga: flow.Saga, batch.TCC: flow.TCC}
	for _, mode := range saletest.Modes {
		s := saletest.New(t, stack, mode, 5)
		ids := map[string]string{"pays": s.Pay(s.Buy("pays")), "keeps": s.Buy("keeps"), "cancels": s.Buy("cancels")}
		_, err := stack.Operator.CancelAny(t.Context(), ids["cancels"])
		require.NoError(t, err)
		_, err = stack.Operator.Switch(t.Context(), s.ID, "close")
		require.NoError(t, err)
		s.Clean()
		sound, dtm := s.Rows(), books.Connect(t, stack.DTMDSN)

		s.Eventually(func(c *assert.CollectT) {
			assert.Empty(c, s.Stock.Column("SELECT gid FROM barrier"))
			assert.Empty(c, s.Orders.Column("SELECT gid FROM barrier"))
			assert.Empty(c, dtm.Column("SELECT gid FROM trans_global UNION SELECT gid FROM trans_branch_op"))
			inRedis, err := stack.Gates.Exists(t.Context(), s.ID)
			assert.True(c, err == nil && !inRedis, "a key of the sale is left: %v", err)
		})
		for buyer, id := range ids {
			purchase, err := stack.Buyer(s.ID+buyer).Purchase(t.Context(), s.ID, id, 0)
			require.NoError(t, err)
			assert.Equal(t, shopapi.Ordered, purchase.Status)
			order, err := stack.Operator.FindOrder(t.Context(), id)
			require.NoError(t, err)
			assert.Equal(t, buyer == "pays", len(order.Payments) == 1)

			s.Eventually(func(c *assert.CollectT) {
				purchases := batchOf(s, mode, order)
				outcome, err := stalledSettler.Advance(t.Context(), order.GID, plans[mode](stock.With(purchases), orders.With(purchases)))
				require.NoError(c, err)
				assert.True(t, outcome.Result == flow.Committed || outcome.Refusal[id] == batch.Duplicate, "%+v", outcome)
			})
		}
		s.Clean()
		assert.Equal(t, sound, s.Rows())
		assert.False(t, s.HasGate(), "neither a read nor the audit builds a retired gate")
	}
}

// batchOf is the batch that made an order.
func batchOf(s saletest.Sale, mode batch.Mode, order shopapi.Order) batch.Batch {
	terms := batch.Terms{Sale: s.ID, Mode: mode, Price: order.UnitPrice, Currency: order.Currency, Limit: saletest.Limit, PayWithin: 600}
	require.NoError(s.T, jsonx.Unmarshal([]byte(s.Stock.Column("SELECT epoch FROM sales WHERE id = ?", s.ID)[0]), &terms.Epoch))
	return batch.Batch{{Terms: terms, Purchases: []batch.Purchase{{ID: order.ID, Buyer: order.Buyer, Quantity: order.Quantity}}}}
}

func TestRetentionSparesTheBarrierRowsOfUnfinishedWork(t *testing.T) {
	t.Parallel()
	stack, proxy := saletest.Faulty(t, shortRetention)
	for _, keeper := range []string{"DTM", "the queue"} {
		s := saletest.New(t, stack, batch.Saga, 5)
		stuck := saletest.Stall(t, proxy, saletest.OrderBranch)
		id := s.Queue("li")
		gid := stuck().GID
		if keeper == "DTM" {
			require.NoError(t, stack.WipeRedis(t.Context()))
		} else {
			require.NoError(t, stack.DTM.ForceStop(t.Context(), gid))
			s.Eventually(func(c *assert.CollectT) { require.NotEmpty(c, s.Audit().Problems) })
		}
		// A purge that takes an ancient row, written once ours is past the retention, has passed ours over.
		s.Eventually(func(c *assert.CollectT) {
			require.Empty(c, s.Stock.Column("SELECT op FROM barrier WHERE gid = ? AND create_time > UTC_TIMESTAMP() - INTERVAL 2 SECOND", gid))
		})
		s.Stock.Change("INSERT INTO barrier (gid, branch_id, op, barrier_id, trans_type, reason, create_time) VALUES ('ancient', '', '', '', '', '', '2001-01-01')")
		s.Eventually(func(c *assert.CollectT) { require.Empty(c, barrierRows(s, "ancient")) })
		assert.Equal(t, []string{"action"}, barrierRows(s, gid), "kept by %s", keeper)

		saletest.Heal(proxy)
		s.Repair()
		assert.Equal(t, []string{id}, s.Agree(s.ID, 1))
		s.Eventually(func(c *assert.CollectT) { require.Empty(c, barrierRows(s, gid)) })
	}
}
