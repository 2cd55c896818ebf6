package ops_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/servers"
)

func behindSentinels(t *testing.T) (*servers.ReplicatedRedis, *rig.Rig, *faults.Proxy) {
	t.Helper()
	group, err := servers.StartReplicatedRedis(t.Context(), servers.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(group.Kill)
	stack, proxy := saletest.Faulty(t, rig.Options{Settings: map[string]string{"SECKILL_REDIS_URL": group.URL, "SECKILL_RATE": "0"}})
	return group, stack, proxy
}

// repeat calls each step again and again, side by side, until the function that it returns is called.
func repeat(t *testing.T, steps ...func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, step := range steps {
		running.Go(func() {
			for loop.Sleep(ctx, books.Poll) == nil {
				step()
			}
		})
	}
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestAFailoverToAReplicaThatLagsLosesNoAcceptedPurchase(t *testing.T) {
	t.Parallel()
	const each = 25
	group, stack, proxy := behindSentinels(t)
	behind, soldOut := saletest.New(t, stack, batch.Saga, 100), saletest.New(t, stack, batch.TCC, each+1)
	soldOut.Buy("first")
	saletest.Stall(t, proxy, func(call faults.Call) bool {
		return saletest.OrderBranch(call) && bytes.Contains(call.Body, []byte(behind.ID))
	})
	ask := func(prefix string) func(int) string {
		return func(n int) string { return fixture.Outcome(behind.Send(fmt.Sprint(prefix, n))) }
	}
	require.Equal(t, map[string]int{"queued": each}, fixture.Crowd(each, ask("replicated-")))

	require.NoError(t, group.CutReplica(t.Context()))
	win := func(n int) string { return soldOut.Try(fmt.Sprint("winner-", n), "key") }
	require.Equal(t, map[string]int{"ordered": each}, fixture.Crowd(each, win), "an order needs no replica")
	require.Equal(t, map[string]int{"unavailable": each}, fixture.Crowd(each, ask("unreplicated-")), "only the master has these")

	var newcomers, replays atomic.Int64
	stop := repeat(t,
		func() { assert.Contains(t, []string{"ordered", "unavailable"}, win(int(replays.Add(1)%each))) },
		func() { assert.NotEqual(t, "ordered", soldOut.Try(fmt.Sprint("newcomer-", newcomers.Add(1)), "key")) })
	require.NoError(t, group.FailOver(t.Context()))
	saletest.Heal(proxy)
	behind.Eventually(func(c *assert.CollectT) {
		require.Len(c, behind.Orders.Column("SELECT id FROM orders WHERE buyer LIKE ?", behind.ID+"replicated-%"), each)
		require.Equal(c, map[string]int{"ordered": each}, fixture.Crowd(each, win))
	})
	stop()

	for n := range each {
		behind.Buy(fmt.Sprint("unreplicated-", n))
	}
	behind.Agree(behind.ID, 2*each)
	behind.Clean()
	soldOut.Agree(soldOut.ID, each+1)
	soldOut.Clean()
}

func TestChangesThatAFailoverLosesAreMendedWhileTheSaleIsBusy(t *testing.T) {
	t.Parallel()
	group, stack, _ := behindSentinels(t)
	var sales [3]saletest.Sale
	for n := range sales {
		sales[n] = saletest.New(t, stack, batch.Saga, 1_000_000)
		sales[n].Buy("first")
	}
	closed, paused, repriced := sales[0], sales[1], sales[2]
	require.NoError(t, group.CutReplica(t.Context()))
	for _, change := range []struct{ method, path, body string }{
		{http.MethodPost, closed.ID + "/close", ""}, {http.MethodPost, paused.ID + "/pause", ""}, {http.MethodPatch, repriced.ID, `{"price": 250}`},
	} {
		reply := send(t, change.method, stack.URL+"/v1/admin/sales/"+change.path, "Authorization", "Bearer "+stack.OperatorToken, []byte(change.body))
		require.Equal(t, http.StatusOK, reply.status, reply.body)
	}

	var buyers atomic.Int64
	try := func(s saletest.Sale) string { return s.Try(fmt.Sprint(buyers.Add(1)), "key") }
	var crowd []func()
	for n := range 4 * len(sales) {
		crowd = append(crowd, func() { try(sales[n%len(sales)]) })
	}
	stop := repeat(t, crowd...)
	require.NoError(t, group.FailOver(t.Context()))
	closed.Eventually(func(c *assert.CollectT) {
		require.Equal(c, "ended", try(closed))
		require.Equal(c, "paused", try(paused))
		purchase, err := repriced.Ask(fmt.Sprint(buyers.Add(1)), "key", saletest.Wait)
		require.NoError(c, err)
		require.Equal(c, []string{"250"}, repriced.Orders.Column("SELECT unit_price FROM orders WHERE id = ?", purchase.ID))
	})
	stop()

	closed.Agree(closed.ID, 1)
	for _, s := range sales {
		s.Clean()
	}
}
