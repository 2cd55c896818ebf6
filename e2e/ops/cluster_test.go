package ops_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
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
	assert.Empty(t, slices.DeleteFunc(crowd.Stop(), unavailable))
	s.Clean()
	s.AgreeAsTheyAre()
}

func unavailable(err error) bool { return problem.Is(err, problem.Unavailable) }
