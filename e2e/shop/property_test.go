package shop_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

var seed = flag.Uint64("seed", 1, "picks the steps of the property test")

const (
	firstStock, limit, buyers = 25, 3, 30
	shoppers, steps           = 8, 60
)

// story is what the shoppers of a property test have been told.
type story struct {
	saletest.Sale

	mutex     sync.Mutex
	ordered   []shopapi.Purchase
	payments  map[string]bool // by reference: whether it was applied
	restocked int64
}

func TestRandomConcurrentStepsKeepEveryPromise(t *testing.T) {
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		t.Logf("-seed %d", *seed)
		s := &story{Sale: saletest.OneEach(t, sharedStack(t), mode, firstStock, fixture.Limit(limit)), payments: map[string]bool{}}
		var crowd sync.WaitGroup
		for shopper := range uint64(shoppers) {
			crowd.Go(func() {
				random := rand.New(rand.NewPCG(*seed, shopper))
				for n := range steps {
					s.step(random, fmt.Sprint(s.ID, "-", shopper, "-", n))
				}
			})
		}
		crowd.Wait()
		require.Greater(t, len(s.ordered), firstStock, "returned units should have been sold again")
		require.EventuallyWithT(t, s.checkPromises, patience, 5*poll)
	})
}

// step does one thing, and every so often repeats it as a client would after a lost reply.
func (s *story) step(random *rand.Rand, key string) {
	ctx, target, pick := s.T.Context(), s.recentOrder(random), random.IntN(100)
	buyer, quantity, coin := s.As(fmt.Sprint(random.IntN(buyers))), 1+random.IntN(2), random.IntN(4) > 0
	repeat := func(call func() error) (done bool) {
		err := call()
		refusal, _ := errors.AsType[*problem.Error](err)
		assert.True(s.T, err == nil || refusal != nil && refusal.Status == 409, "%v", err)
		if err == nil && random.IntN(3) == 0 {
			assert.NoError(s.T, call(), "a success must be safe to repeat")
		}
		return err == nil
	}
	switch {
	case pick < 40 || target.ID == "":
		var bought shopapi.Purchase
		if repeat(func() (err error) {
			bought, err = buyer.Buy(ctx, s.ID, key, shopapi.NewPurchase{Quantity: &quantity}, 30)
			return err
		}) && bought.Status == shopapi.Ordered {
			s.note(func() { s.ordered = append(s.ordered, bought) })
		}
	case pick < 60:
		amount := int64(target.Quantity) * price
		if !coin {
			amount--
		}
		applied := repeat(func() error { _, err := s.Stack.Payments.Pay(ctx, target.ID, key, amount); return err })
		s.note(func() { s.payments[key] = applied })
	case pick < 70:
		repeat(func() error { _, err := s.Stack.Operator.CancelAny(ctx, target.ID); return err })
	case pick < 75:
		s.MakeOverdue(target.ID)
	case pick < 90:
		repeat(func() error { _, err := s.Stack.Operator.Refund(ctx, target.ID, coin); return err })
	default:
		units := []int64{-2, -1, 3, 5}[random.IntN(4)]
		if repeat(func() error { _, err := s.Stack.Operator.Restock(ctx, s.ID, key, units); return err }) {
			s.note(func() { s.restocked += units })
		}
	}
}

func (s *story) note(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

func (s *story) recentOrder(random *rand.Rand) (order shopapi.Purchase) {
	back := random.IntN(12)
	s.note(func() {
		if len(s.ordered) > 0 {
			order = s.ordered[len(s.ordered)-1-back%len(s.ordered)]
		}
	})
	return order
}

func (s *story) checkPromises(c *assert.CollectT) {
	stored, err := s.Databases().Read(s.T.Context(), s.ID)
	require.NoError(c, err)
	require.Empty(c, slices.Concat(stored.Bounds(), stored.Pairs(), stored.Money()))
	require.Equal(c, firstStock+s.restocked-stored.WrittenOff()[s.ID], stored.Sales[s.ID].Total, "each restock and write-off counts once")
	shown, err := s.Stack.Operator.Sale(s.T.Context(), s.ID)
	require.NoError(c, err)
	require.Equal(c, stored.Sales[s.ID].Available, shown.Remaining, "never undersold")

	var ids []string
	for _, purchase := range s.ordered {
		ids = append(ids, purchase.ID)
	}
	require.ElementsMatch(c, ids, slices.Collect(maps.Keys(stored.Orders)), "an order for each purchase that was told so")
	require.Len(c, stored.Payments, len(s.payments))
	for reference, applied := range s.payments {
		require.Contains(c, stored.Payments, reference, "money is never dropped")
		require.Equal(c, applied, stored.Payments[reference].Status != "refund_due", reference)
	}
}
