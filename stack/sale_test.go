package stack_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/internal/problem"
	"seckill/stack/rig"
)

// sellOut is the sale test that every deployment must pass. In each mode a crowd asks twice for too
// few units; one order is paid, one is cancelled and its unit sold again; and everything agrees.
func sellOut(t *testing.T, stack *rig.Rig) { shopOf(t, &stack.Settings).sellOut() }

func (s *shop) sellOut() {
	const stock, buyers = 100, 300
	for _, mode := range modes {
		sale := s.open(string(mode), mode, stock)
		s.crowd(sale, 0, buyers)
		s.expectOrders(sale, stock)
		s.payOneAndResellAnother(sale)
		s.expectOrders(sale, stock)
	}
}

// crowd has each of the buyers numbered from first up to end ask twice, with two keys.
func (s *shop) crowd(sale string, first, end int) {
	var crowd errgroup.Group
	crowd.SetLimit(32)
	for n := 2 * first; n < 2*end; n++ {
		crowd.Go(func() error {
			_, err := s.buy(sale, fmt.Sprint("buyer-", n/2), fmt.Sprint("key-", n%2))
			if hasCode(err, problem.SoldOut, problem.LimitReached) {
				return nil
			}
			return err
		})
	}
	require.NoError(s.t, crowd.Wait())
}

func (s *shop) payOneAndResellAnother(sale string) {
	ctx := s.t.Context()
	paid, cancelled := s.told[sale][0], s.told[sale][1]
	_, err := s.operator.As(s.settings.PaymentToken).Pay(ctx, paid, "payment-"+sale, 500)
	require.NoError(s.t, err)
	order, err := s.operator.FindOrder(ctx, cancelled)
	require.NoError(s.t, err)
	_, err = s.buyer(order.Buyer).Cancel(ctx, cancelled)
	require.NoError(s.t, err)
	s.told[sale] = slices.DeleteFunc(s.told[sale], func(id string) bool { return id == cancelled })
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		_, err := s.buy(sale, "latecomer", "key")
		assert.NoError(c, err)
	}, patience, 2*poll)
}
