// Package purchase_test follows purchases through real processes, from the request to both databases.
package purchase_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/faults"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) {
	books.Overlap(4)
	stacktest.Main(m)
}

var modes = []batch.Mode{batch.Saga, batch.TCC}

const wait = 30 // seconds

// sale is one sale on a running stack.
type sale struct {
	books.Books
	t     *testing.T
	stack *rig.Rig
	id    string
}

var saleCount atomic.Int64

func open(t *testing.T, stack *rig.Rig, mode batch.Mode, stock int64, change ...func(*shopapi.NewSale)) *sale {
	t.Helper()
	s := &sale{Books: books.Open(t, stack.StockDSN, stack.OrderDSN), t: t, stack: stack, id: fmt.Sprint(mode, "-", saleCount.Add(1))}
	terms := shopapi.NewSale{Name: s.id, Stock: &stock, Price: new(int64(500)), Mode: mode}
	for _, apply := range change {
		apply(&terms)
	}
	_, err := stack.Operator.CreateSale(t.Context(), s.id, terms)
	require.NoError(t, err)
	return s
}

// eachMode runs test on a sale of each mode, on the stack that the package shares.
func eachMode(t *testing.T, stock int64, test func(*testing.T, *sale), change ...func(*shopapi.NewSale)) {
	t.Helper()
	t.Parallel()
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) { test(t, open(t, stacktest.PackageStack(t), mode, stock, change...)) })
	}
}

// proxied starts a stack of the test's own, whose roles call each other through a proxy.
func proxied(t *testing.T, options rig.Options) (*rig.Rig, *faults.Proxy) {
	t.Helper()
	t.Parallel()
	network := faults.New()
	t.Cleanup(network.Close)
	options.Proxy, options.Without = network.Front, []rig.Role{rig.Console}
	return stacktest.Stack(t, options), network
}

func cutOff(role rig.Role) faults.Rule {
	return func(call faults.Call) faults.Fault { return faults.Fault{DropRequest: call.Role == role} }
}

// answer puts a reply in a word: the refusal's code, the failure's reason or the status.
func answer(purchase shopapi.Purchase, err error) string {
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		return string(refusal.Code)
	}
	if err != nil {
		return err.Error()
	}
	if purchase.Status == shopapi.Failed {
		return "failed: " + purchase.Reason
	}
	return string(purchase.Status)
}

func (s *sale) send(buyer, key string, seconds int) (shopapi.Purchase, error) {
	return s.stack.Buyer(buyer).Buy(s.t.Context(), s.id, key, shopapi.NewPurchase{}, seconds)
}

// buy follows a purchase to its end.
func (s *sale) buy(buyer, key string) string { return answer(s.send(buyer, key, wait)) }

// order buys, which must succeed, and returns the order's id.
func (s *sale) order(buyer, key string) string {
	s.t.Helper()
	purchase, err := s.send(buyer, key, wait)
	require.Equal(s.t, "ordered", answer(purchase, err))
	return purchase.ID
}

func (s *sale) remaining() int {
	found, err := s.stack.Operator.Sale(s.t.Context(), s.id)
	if err != nil {
		return -1
	}
	return int(found.Remaining)
}

func (s *sale) awaitRemaining(units int) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(c *assert.CollectT) { assert.Equal(c, units, s.remaining()) }, books.Patience, books.Poll)
}

// crowd calls ask for each number below n, a hundred at a time, and counts the answers.
func crowd(n int, ask func(int) string) map[string]int {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(100)
	answers := map[string]int{}
	for i := range n {
		group.Go(func() error {
			got := ask(i)
			mu.Lock()
			defer mu.Unlock()
			answers[got]++
			return nil
		})
	}
	_ = group.Wait() // nothing returns an error
	return answers
}

func buyer(n int) string { return fmt.Sprint("buyer-", n) }
