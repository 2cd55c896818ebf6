package ops_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

func TestSalesFollowASwitchoverThatLeavesTheOldPrimaryUp(t *testing.T) {
	t.Parallel()
	stack := stacktest.PrivateStack(t, rig.Options{ReplicateMySQL: true})
	for _, mode := range saletest.Modes {
		s := saletest.New(t, stack, mode, 100_000)
		unpaid := s.Order("li", "key")
		crowd := s.Rush(8)
		crowd.Await(20)

		old := stack.ReplicatedMySQL.Primary()
		require.NoError(t, stack.ReplicatedMySQL.SwitchOver(t.Context()))
		began := time.Now()
		s.Eventually(func(c *assert.CollectT) {
			_, err := stack.Payments.Pay(t.Context(), unpaid, "pay-"+unpaid, saletest.Price)
			require.NoError(c, err)
		})
		crowd.Await(20)
		t.Log("payments and orders were back after", time.Since(began))
		crowd.Stop()
		s.Clean()
		s.AgreeAsTheyAre()

		require.NoError(t, s.Stock.Close())
		require.NoError(t, s.Orders.Close())
		s.Eventually(func(c *assert.CollectT) {
			left, err := old.Admin.Value(t.Context(), "SELECT COUNT(*) FROM information_schema.processlist WHERE user LIKE 'rig%'")
			require.NoError(c, err)
			require.Equal(c, "0", left, "connections that could still read from the old primary")
		})
	}
}

func TestThreeOfEveryRoleFitTheDefaultMaxConnections(t *testing.T) {
	t.Parallel()
	const defaultLimit = 151
	server, err := servers.StartMySQL(t.Context(), servers.Options{Dir: t.TempDir(), Small: true, Args: []string{"--max-connections=" + strconv.Itoa(defaultLimit)}})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	settings := map[string]string{"SECKILL_BATCH": "1"}
	for _, name := range []string{"STOCK", "ORDER", "DTM"} {
		settings["SECKILL_"+name+"_DSN"], err = server.Admin.CreateDatabase(t.Context(), "shop_"+name, "secret")
		require.NoError(t, err)
	}
	stack := stacktest.Stack(t, rig.Options{Settings: settings})

	crowd := saletest.New(t, stack, saletest.Modes[0], 100_000).Rush(40)
	crowd.Await(160)
	assert.Empty(t, crowd.Stop())
	used, err := server.Admin.Value(t.Context(), "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'MAX_USED_CONNECTIONS'")
	require.NoError(t, err)
	most, err := strconv.Atoi(used)
	require.NoError(t, err)
	assert.LessOrEqual(t, 3*most, defaultLimit)
}
