package drop_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/draw"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

var seed = flag.Uint64("seed", 1, "picks the steps of the property test")

func TestRandomConcurrentStepsInADrawWithVariantsKeepEveryPromise(t *testing.T) {
	const actors, steps, rounds = 6, 30, 4
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		t.Logf("-seed %d", *seed)
		s := newSale(t, mode, 5, fixture.Draw(), fixture.Limit(3), fixture.Variants("S", "M", "L"))
		act := func(round uint64, step func(*rand.Rand, string) error) {
			var acting sync.WaitGroup
			for actor := range uint64(actors) {
				acting.Go(func() {
					random := rand.New(rand.NewPCG(*seed, round*actors+actor))
					for n := range steps {
						assert.NotContains(t, []string{"invalid", "unavailable", "key_reused"}, code(step(random, fmt.Sprint(s.ID, "-", round, "-", actor, "-", n))))
					}
				})
			}
			acting.Wait()
		}
		act(0, s.stepBeforeTheDraw)
		require.NoError(t, s.DrawNow(t.Context()))
		s.Eventually(func(c *assert.CollectT) {
			require.NotEmpty(c, s.Orders.Column("SELECT id FROM orders WHERE sale_id = ?", s.ID))
		})
		// On a fast machine a round is over before the drawer's next turn. The check between rounds waits for that turn.
		for round := range uint64(rounds) {
			act(1+round, s.stepAfterTheDraw)
			s.keepsEveryPromise()
		}

		shown := s.shown()
		report, err := draw.Verify(shown.Draw.Commitment, shown.Draw.Seed, s.Stack.Operator.DrawResults(t.Context(), s.ID))
		require.NoError(t, err)
		assert.Greater(t, report.Counts[draw.Won], 15, "returned units should have gone down the line")
	})
}

func (s sale) anyone(random *rand.Rand) (buyer string, wish shopapi.NewPurchase) {
	return fmt.Sprint(s.ID, "-", random.IntN(90)), shopapi.NewPurchase{Variant: []string{"S", "M", "M", "M", "L"}[random.IntN(5)], Quantity: new(1 + random.IntN(3))}
}

func (s sale) stepBeforeTheDraw(random *rand.Rand, _ string) (err error) {
	buyer, wish := s.anyone(random)
	if random.IntN(8) == 0 {
		_, err = shopapi.WithdrawEntry.Call(s.T.Context(), s.Stack.Buyer(buyer), s.path())
	} else {
		_, err = s.Enter(s.T.Context(), buyer, wish)
	}
	return err
}

func (s sale) stepAfterTheDraw(random *rand.Rand, key string) (err error) {
	ctx, pick := s.T.Context(), random.IntN(100)
	buyer, wish := s.anyone(random)
	var order string
	if live := s.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND status IN ('unpaid', 'paid') ORDER BY id", s.ID); len(live) > 0 {
		order = live[int(random.Uint32()>>1)%len(live)]
	}
	switch {
	case pick < 35 || order == "":
		_, err = s.Stack.Buyer(buyer).Buy(ctx, s.ID, key, wish, saletest.Wait)
	case pick < 42:
		_, err = shopapi.WithdrawEntry.Call(ctx, s.Stack.Buyer(buyer), s.path())
	case pick < 45:
		_, err = shopapi.BlockBuyer.Call(ctx, s.Stack.Operator, shopapi.BuyerPath{Buyer: buyer})
	case pick < 65:
		_, err = s.Stack.Operator.CancelAny(ctx, order)
	case pick < 80:
		_, err = s.Stack.Payments.Pay(ctx, order, key, int64(*wish.Quantity)*saletest.Price)
	case pick < 90:
		_, err = s.Stack.Operator.Refund(ctx, order, pick < 87)
	default:
		err = s.restock(key, wish.Variant, []int64{-2, -1, 1, 2, 4}[random.IntN(5)])
	}
	return err
}
