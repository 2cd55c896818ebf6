package ops_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/lab/faults"
	"seckill/stack/rig"
	"seckill/stack/servers"
)

func TestAFullRedisRefusesOnlyNewPurchases(t *testing.T) {
	t.Parallel()
	const stock, queued = 1000, 200
	server, err := servers.StartRedis(t.Context(), servers.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	// With small batches, most of the queue is in no batch yet when Redis fills.
	stack, proxy := saletest.Faulty(t, rig.Options{Settings: map[string]string{"SECKILL_REDIS_URL": server.URL, "SECKILL_BATCH": "2"}})

	for _, mode := range saletest.Modes {
		s := saletest.New(t, stack, mode, stock)
		operate := func(action string) {
			reply := send(t, http.MethodPost, stack.URL+"/v1/admin/sales/"+s.ID+"/"+action, "Authorization", "Bearer "+stack.OperatorToken, nil)
			require.Equal(t, http.StatusOK, reply.status, "%s: %s", action, reply.body)
		}
		saletest.Stall(t, proxy, func(call faults.Call) bool { return call.Role == rig.Orchestrator })
		var ids []string
		for n := range queued {
			ids = append(ids, s.Queue(fmt.Sprint(n)))
		}
		require.NoError(t, server.SetMaxMemory(t.Context(), 1))
		assert.Equal(t, "unavailable", s.Try("newcomer", "key"))
		assert.Equal(t, ids[0], s.Queue("0"), "a replay needs no memory")

		saletest.Heal(proxy)
		assert.ElementsMatch(t, ids, s.Agree(s.ID, queued))
		assert.Equal(t, ids[0], s.Buy("0"))
		s.Pay(ids[0])
		_, err := stack.Buyer(s.ID+"1").Cancel(t.Context(), ids[1])
		require.NoError(t, err)
		s.AwaitRemaining(stock - queued + 1)
		operate("pause")
		assert.Equal(t, "paused", s.Try("newcomer", "key"))
		operate("resume")
		s.Clean()

		require.NoError(t, server.SetMaxMemory(t.Context(), 0))
		s.Buy("newcomer")
		assert.EqualValues(t, stock-queued, s.Clean().GateRemaining)
	}
}
