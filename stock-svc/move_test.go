package stocksvc_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/stock-svc/stockapi"
)

func (s *stock) move(id string, movement stockapi.Movement) {
	s.t.Helper()
	movement.Key = stockapi.Keys(s.batch(id))[0]
	call(s, stockapi.Move, []stockapi.Movement{movement})
}

func TestAnExpiryNeverReleasesASoldUnit(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	require.Equal(t, http.StatusOK, s.deliver("g", "action", s.batch("a", "b")))
	s.move("a", stockapi.Movement{To: stockapi.Sold})
	s.move("a", stockapi.Movement{To: stockapi.Released, Unpaid: true})
	s.move("b", stockapi.Movement{To: stockapi.Released, Unpaid: true})
	require.Equal(t, "9/10 a:sold b:released", s.rows())
}

func TestPartialRefundsGiveEachUnitBackOnceInAnyOrder(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	require.Equal(t, http.StatusOK, s.deliver("g", "action", s.batch("fives")))
	first, second := stockapi.Movement{To: stockapi.Sold, Refunded: 1}, stockapi.Movement{To: stockapi.Sold, Refunded: 3, WrittenOff: 1}
	for _, movement := range []stockapi.Movement{second, first, second, {To: stockapi.Sold}} {
		s.move("fives", movement)
		require.Equal(t, "7/9 fives:sold", s.rows())
	}
	for _, movement := range []stockapi.Movement{{To: stockapi.Released, Refunded: 5, WrittenOff: 1}, second} {
		s.move("fives", movement)
		require.Equal(t, "9/9 fives:released", s.rows())
	}
}

func TestLateReturnRevisesTheWriteOffButTakesNoUnitFromABuyer(t *testing.T) {
	s := newStock(t, batch.Saga, 5)
	require.Equal(t, http.StatusOK, s.deliver("g", "action", s.batch("fives")))
	refunded := func(returned, writtenOff int) stockapi.Movement {
		return stockapi.Movement{To: stockapi.Released, Refunded: 5, Returned: returned, WrittenOff: writtenOff}
	}
	s.move("fives", refunded(1, 0))
	s.move("fives", refunded(2, 4))
	require.Equal(t, "1/1 fives:released", s.rows())
	for _, movement := range []stockapi.Movement{refunded(4, 2), refunded(2, 4), refunded(4, 2)} {
		s.move("fives", movement)
		require.Equal(t, "3/3 fives:released", s.rows())
	}
	require.Equal(t, http.StatusOK, s.deliver("h", "action", s.batch("a", "b")))
	s.move("fives", refunded(5, 5))
	require.Equal(t, "0/2 a:held b:held fives:released", s.rows())
}
