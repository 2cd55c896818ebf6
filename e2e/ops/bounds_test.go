package ops_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func TestFullQueueAnswers503AndTakesNothing(t *testing.T) {
	t.Parallel()
	const bound = 5
	stack, proxy := saletest.Faulty(t, rig.Options{Settings: map[string]string{"SECKILL_QUEUE": fmt.Sprint(bound)}})
	s := saletest.New(t, stack, batch.Saga, 20)
	saletest.Stall(t, proxy, saletest.OrderBranch)
	var queued []string
	for buyer := range bound {
		queued = append(queued, s.Queue(fmt.Sprint(buyer)))
	}

	refused := send(t, http.MethodPost, stack.URL+"/v1/sales/"+s.ID+"/purchases", "Authorization", "Bearer "+stack.Token("late"), nil)
	assert.Equal(t, http.StatusServiceUnavailable, refused.status)
	assert.NotEmpty(t, refused.header.Get("Retry-After"))
	_, err := s.Send("keyed")
	require.True(t, problem.Is(err, problem.Unavailable), "%v", err)
	assert.Equal(t, queued[0], s.Queue("0"), "a replay needs no room")
	sale, err := stack.Operator.Sale(t.Context(), s.ID)
	require.NoError(t, err)
	assert.EqualValues(t, 20-bound, sale.Remaining)

	saletest.Heal(proxy)
	assert.ElementsMatch(t, queued, s.Agree(s.ID, bound))
	s.Buy("keyed")
	assert.EqualValues(t, 20-bound-1, s.Clean().GateRemaining)
}

func TestWaitersPastTheBoundAreAnsweredAtOnce(t *testing.T) {
	const bound, extra = 10_000, 50
	var files syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	if files.Cur < bound*3/2 {
		t.Skipf("it needs a connection for each of %d waiters, and may open only %d files", bound, files.Cur)
	}
	stack, proxy := saletest.Faulty(t, rig.Options{Settings: map[string]string{"SECKILL_BURST": "20000"}})
	s := saletest.New(t, stack, batch.Saga, 5)
	saletest.Stall(t, proxy, saletest.OrderBranch)
	id, buyer := s.Queue("li"), stack.Buyer(s.ID+"li")

	var waiting sync.WaitGroup
	var queued, ordered atomic.Int64
	for range bound + extra {
		waiting.Go(func() {
			// A waiter that could not connect, or whose wait ran out on a slow machine, tries again.
			for t.Context().Err() == nil {
				began := time.Now()
				switch purchase, _ := buyer.Purchase(t.Context(), s.ID, id, 30); {
				case purchase.Status == shopapi.Ordered:
					ordered.Add(1)
					return
				case purchase.Status == shopapi.Queued && time.Since(began) < 30*time.Second:
					queued.Add(1)
					return
				}
			}
		})
	}
	s.Eventually(func(c *assert.CollectT) { require.GreaterOrEqual(c, queued.Load(), int64(extra)) })
	saletest.Heal(proxy)
	waiting.Wait()
	assert.EqualValues(t, extra, queued.Load())
	assert.EqualValues(t, bound, ordered.Load())
}
