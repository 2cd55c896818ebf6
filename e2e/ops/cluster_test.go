package ops_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

func stackOn(t *testing.T, redisURL string) *rig.Rig {
	t.Helper()
	return stacktest.Stack(t, rig.Options{Settings: map[string]string{"SECKILL_REDIS_URL": redisURL}})
}

// saleOn opens sales until one lives on node, and gives it one order, whose id it returns too.
func saleOn(t *testing.T, stack *rig.Rig, node *servers.Redis, stock int64) (saletest.Sale, string) {
	t.Helper()
	for {
		s := saletest.New(t, stack, batch.Saga, stock)
		id := s.Buy("first")
		keys, err := node.Do(t.Context(), "KEYS", "*"+s.ID+"*").Slice()
		require.NoError(t, err)
		if len(keys) > 0 {
			return s, id
		}
	}
}

func TestOtherNodesSalesGoOnWhileOneNodeIsDown(t *testing.T) {
	t.Parallel()
	const expiring = 3000
	cluster := stacktest.StartCluster(t, stacktest.ClusterOptions{})
	stack, down := stackOn(t, cluster.URL), cluster.Masters[1]
	cutOff, _ := saleOn(t, stack, down, expiring)
	healthy, first := saleOn(t, stack, cluster.Masters[2], 1)
	fixture.Crowd(expiring-1, func(n int) string { return cutOff.Try(fmt.Sprint(n), "key") })
	cutOff.Agree(cutOff.ID, expiring)

	down.Kill()
	cutOff.Eventually(func(c *assert.CollectT) {
		cutOff.Orders.Change("UPDATE orders SET pay_by = UTC_TIMESTAMP() - INTERVAL 1 MINUTE WHERE sale_id = ? AND status = 'unpaid' AND pay_by > UTC_TIMESTAMP()", cutOff.ID)
		require.Empty(c, cutOff.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND status <> 'expired' LIMIT 1", cutOff.ID))
	})
	_, err := stack.Buyer(healthy.ID+"first").Cancel(t.Context(), first)
	require.NoError(t, err)
	healthy.Pay(healthy.Buy("second"))
	list := send(t, http.MethodGet, stack.URL+"/v1/sales?limit=1000", "", "", nil)
	require.Equal(t, http.StatusOK, list.status, list.body)
	assert.Contains(t, list.body, healthy.ID)
	assert.Equal(t, http.StatusOK, send(t, http.MethodGet, stack.URL+"/readyz", "", "", nil).status, "a balancer would drop every instance")
	assert.Equal(t, "unavailable", cutOff.Try("meanwhile", "key"))

	require.NoError(t, stack.Process(rig.API).Stop())
	require.NoError(t, stack.Process(rig.API).Start(t.Context()), "the API restarts without the node")
	require.NoError(t, down.Start(t.Context()))
	cutOff.AwaitRemaining(expiring)
	cutOff.Clean()
}

func TestPurchasesFollowThePromotionOfAFrozenMastersReplica(t *testing.T) {
	t.Parallel()
	cluster := stacktest.StartCluster(t, stacktest.ClusterOptions{Replicas: true})
	s, _ := saleOn(t, stackOn(t, cluster.URL), cluster.Masters[0], 100_000)
	crowd := s.Rush(4)
	crowd.Await(10)

	cluster.Masters[0].Freeze()
	stacktest.AwaitReply(t, cluster.Replicas[0], "role:master", "INFO")
	promoted := time.Now()
	s.Eventually(func(c *assert.CollectT) {
		_, err := s.Send("after")
		require.NoError(c, err)
	})
	t.Log("the first 202 came after", time.Since(promoted))
	assert.Less(t, time.Since(promoted), 30*time.Second, "left to itself, go-redis reloads its slots once a minute")

	cluster.Masters[0].Thaw()
	crowd.Await(10)
	troubles := crowd.Stop()
	s.Clean()
	for _, trouble := range troubles {
		// A buyer who was waiting when the master froze is told "queued", and must have the order by now.
		var id string
		if _, err := fmt.Sscanf(trouble.Error(), "purchase %s is queued", &id); err == nil {
			assert.NotEmpty(t, s.Orders.Column("SELECT id FROM orders WHERE id = ?", id))
		} else {
			assert.True(t, problem.Is(trouble, problem.Unavailable), trouble)
		}
	}
	s.AgreeAsTheyAre()
}
