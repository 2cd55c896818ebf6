package purchase_test

import (
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestTheLimitHoldsWhileTheOrderDatabaseIsStalled(t *testing.T) {
	stack, _ := proxied(t, rig.Options{})
	for _, mode := range saletest.Modes {
		s := saletest.OneEach(t, stack, mode, 10)
		stall, err := s.Orders.Conn(t.Context())
		require.NoError(t, err)
		_, err = stall.ExecContext(t.Context(), "LOCK TABLES buyer_units WRITE")
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"queued": 1, "limit_reached": 4}, fixture.Crowd(5, func(int) string { return fixture.Outcome(s.Ask("li", "", 0)) }))
		listed, err := shopapi.ListOwnPurchases.Call(t.Context(), stack.Buyer("li"), shopapi.SalePage{Sale: s.ID})
		require.NoError(t, err)
		require.Len(t, listed.Items, 1)
		assert.Equal(t, shopapi.Queued, listed.Items[0].Status)

		_, err = stall.ExecContext(t.Context(), "UNLOCK TABLES")
		require.NoError(t, err)
		require.NoError(t, stall.Close())
		assert.Equal(t, []string{listed.Items[0].ID}, s.Agree(s.ID, 1))
	}
}

func TestAnAPIKilledBeforeTheSubmitMakesTheOrderAfterItsRestart(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	network.SetRule(cutOff(rig.Orchestrator))
	queued := map[saletest.Sale]string{}
	for _, mode := range saletest.Modes {
		s := saletest.OneEach(t, stack, mode, 10)
		purchase, err := s.Ask("li", "", 0)
		require.NoError(t, err)
		queued[s] = purchase.ID
	}
	stack.Process(rig.API).Kill()
	require.Empty(t, books.Connect(t, stack.DTMDSN).Column("SELECT gid FROM trans_global"))
	network.SetRule(nil)
	require.NoError(t, stack.Process(rig.API).Start(t.Context()))
	for s, id := range queued {
		assert.Equal(t, []string{id}, s.Agree(s.ID, 1))
		assert.Equal(t, "ordered", fixture.Outcome(stack.Buyer("li").Purchase(t.Context(), s.ID, id, wait)))
	}
}

func TestTransactionsThatTimeOutOnOneRowsLockAllSucceed(t *testing.T) {
	dsn, err := mysql.ParseDSN(stacktest.Database(t))
	require.NoError(t, err)
	dsn.Params = map[string]string{"innodb_lock_wait_timeout": "1"}
	stack, _ := proxied(t, rig.Options{Settings: map[string]string{"SECKILL_STOCK_DSN": dsn.FormatDSN(), "SECKILL_BATCH": "1", "SECKILL_LANES": "64"}})
	for _, mode := range saletest.Modes {
		s := saletest.OneEach(t, stack, mode, 64)
		locker, err := s.Stock.Begin()
		require.NoError(t, err)
		_, err = locker.Exec("UPDATE sales SET name = 'locked' WHERE id = ?", s.ID)
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"queued": 64}, fixture.Crowd(64, func(n int) string { return fixture.Outcome(s.Ask(buyer(n), "key", 2)) }))
		require.NoError(t, locker.Rollback())
		assert.Equal(t, map[string]int{"ordered": 64}, fixture.Crowd(64, func(n int) string { return s.Try(buyer(n), "key") }))
		s.Agree(s.ID, 64)
		assert.Len(t, s.Orders.Column("SELECT DISTINCT gid FROM orders WHERE sale_id = ?", s.ID), 64)
	}
}

func TestABacklogMovesAgainThoughDTMsNextRetryIsFarAhead(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	network.SetRule(func(call faults.Call) faults.Fault {
		return faults.Fault{DropRequest: call.Op == "action" || call.Op == "confirm"}
	})
	sales := []saletest.Sale{saletest.OneEach(t, stack, batch.Saga, 1), saletest.OneEach(t, stack, batch.TCC, 1)}
	for _, s := range sales {
		require.Equal(t, "queued", fixture.Outcome(s.Ask("li", "key", 0)))
	}
	dtm := books.Connect(t, stack.DTMDSN)
	require.Eventually(t, func() bool { return len(dtm.Column("SELECT gid FROM trans_global WHERE status = 'submitted'")) == 2 }, books.Patience, books.Poll)

	stack.Process(rig.Orchestrator).Kill()
	dtm.Change("UPDATE trans_global SET next_cron_time = next_cron_time + INTERVAL 1 HOUR") // where doubling leaves an unmodified DTM
	network.SetRule(nil)
	require.NoError(t, stack.Process(rig.Orchestrator).Start(t.Context()))
	for _, s := range sales {
		s.Agree(s.ID, 1)
	}
}
