package stack_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

const patience, poll = books.Patience, books.Poll

func TestMain(m *testing.M) { stacktest.Main(m) }

// sellOut is the sale test that every deployment must pass. In each mode a crowd asks twice for too
// few units; one order is paid, one is cancelled and its unit sold again; and everything agrees.
func sellOut(t *testing.T, stack *rig.Rig) {
	const stock, buyers = 100, 300
	for _, mode := range saletest.Modes {
		s := saletest.Named(t, stack, string(mode), mode, stock)
		told := s.AskTwice(buyers, s.Follow)
		s.ExpectOrders(stock, told...)

		s.Pay(told[1])
		cancelled, err := stack.Operator.FindOrder(t.Context(), told[0])
		require.NoError(t, err)
		_, err = stack.Buyer(cancelled.Buyer).Cancel(t.Context(), cancelled.ID)
		require.NoError(t, err)
		told[0] = s.Buy("latecomer")
		s.ExpectOrders(stock, told...)
	}
}
