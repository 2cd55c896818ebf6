package purchase_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

// persist sends a keyed purchase until the answer is a refusal or one of wanted, as a client does in an outage.
func persist(s saletest.Sale, name, key string, seconds int, wanted ...string) (shopapi.Purchase, string) {
	wanted = append(wanted, "sold_out", "limit_reached", "failed: sold_out", "failed: limit_reached")
	for deadline := time.Now().Add(books.Patience); ; time.Sleep(200 * time.Millisecond) {
		purchase, err := s.Ask(name, key, seconds)
		if got := fixture.Outcome(purchase, err); slices.Contains(wanted, got) || time.Now().After(deadline) {
			return purchase, got
		}
	}
}

func TestEveryoneToldQueuedHasTheirOrderAfterAKill(t *testing.T) {
	t.Parallel()
	stack := stacktest.PrivateStack(t, rig.Options{})
	for _, c := range []struct {
		name    string
		victims []*process.Process
	}{
		{"Redis", []*process.Process{stack.Redis.Process}},
		{"MariaDB", []*process.Process{stack.MySQL.Process}},
		{"everything", []*process.Process{stack.Redis.Process, stack.MySQL.Process, stack.Process(rig.API).Process}},
	} {
		t.Run(c.name, func(t *testing.T) {
			const buyers = 600
			sales := []saletest.Sale{saletest.OneEach(t, stack, batch.Saga, buyers), saletest.OneEach(t, stack, batch.TCC, buyers)}
			var told [2][buyers]string
			var count atomic.Int64
			answers := fixture.Crowd(2*buyers, func(n int) string {
				purchase, got := persist(sales[n%2], buyer(n), "key", 0, "queued", "ordered")
				told[n%2][n/2] = purchase.ID
				if count.Add(1) == buyers {
					killAndRestart(t, c.victims)
				}
				return got
			})
			assert.Equal(t, 2*buyers, answers["queued"]+answers["ordered"], answers)
			for i, s := range sales {
				assert.ElementsMatch(t, told[i][:], s.Agree(s.ID, buyers))
			}
		})
	}
}

func killAndRestart(t *testing.T, victims []*process.Process) {
	for _, victim := range victims {
		victim.Freeze() // so that none sees another die
	}
	var restarts sync.WaitGroup
	for _, victim := range victims {
		victim.Kill()
	}
	for _, victim := range victims {
		restarts.Go(func() { assert.NoError(t, victim.Start(context.Background())) })
	}
	restarts.Wait()
}

func TestTwoWipesDuringASaleSellExactlyTheStock(t *testing.T) {
	stack, _ := proxied(t, rig.Options{})
	for _, mode := range saletest.Modes {
		const stock, buyers, keys = 300, 300, 3
		s := saletest.OneEach(t, stack, mode, stock, fixture.Limit(2))
		var mu sync.Mutex
		told := map[string]bool{}
		answers := fixture.Crowd(buyers*keys, func(n int) string {
			purchase, got := persist(s, buyer(n/keys), fmt.Sprint(n%keys), 1, "ordered")
			mu.Lock()
			defer mu.Unlock()
			if got == "ordered" {
				if told[purchase.ID] = true; len(told) == stock/5 || len(told) == stock/2 {
					assert.NoError(t, stack.WipeRedis(t.Context()))
				}
			}
			return got
		})
		// A transaction that a wipe cut short keeps its units until it is rolled back.
		latecomers := 0
		require.Eventually(t, func() bool {
			latecomers++
			return s.Try(fmt.Sprint("latecomer-", latecomers), "") == "sold_out" &&
				len(s.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND status = 'unpaid'", s.ID)) >= stock
		}, books.Patience, time.Millisecond)
		assert.Subset(t, s.Agree(s.ID, stock), slices.Collect(maps.Keys(told)), answers)
	}
}

func TestAfterAWipeKeysReplayAndOnlyQueuedPurchasesAreGone(t *testing.T) {
	stack, network := proxied(t, rig.Options{})
	for _, mode := range saletest.Modes {
		s := saletest.OneEach(t, stack, mode, 10)
		kept, cancelled := s.Order("li", "key"), s.Order("wu", "key")
		_, err := stack.Buyer("wu").Cancel(t.Context(), cancelled)
		require.NoError(t, err)
		network.SetRule(cutOff(rig.Orchestrator))
		lost, err := s.Ask("xu", "key", 0)
		require.NoError(t, err)

		require.NoError(t, stack.WipeRedis(t.Context()))
		assert.Equal(t, "not_found", fixture.Outcome(stack.Buyer("xu").Purchase(t.Context(), s.ID, lost.ID, 0)))
		network.SetRule(nil)
		assert.Equal(t, []string{kept, cancelled, lost.ID}, []string{s.Order("li", "key"), s.Order("wu", "key"), s.Order("xu", "key")})
		assert.Equal(t, "key_reused", fixture.Outcome(stack.Buyer("li").Buy(t.Context(), s.ID, "key", shopapi.NewPurchase{AddressID: "elsewhere"}, 0)))
		assert.Equal(t, "limit_reached", s.Try("li", "another key"))
		assert.ElementsMatch(t, []string{kept, lost.ID}, s.Agree(s.ID, 2))
		s.AwaitRemaining(8)
	}
}
