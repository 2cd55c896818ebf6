package stocksvc_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/stock-svc/stockapi"
)

func TestAnExpiryNeverReleasesASoldUnit(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	purchases := s.batch("a", "b")
	keys := stockapi.Keys(purchases)
	require.Equal(t, http.StatusOK, s.deliver("g", "action", purchases))
	call(s, stockapi.Move, stockapi.Moves{Sell: keys[:1]})
	call(s, stockapi.Move, stockapi.Moves{Lapse: keys})
	require.Equal(t, "9/10 a:sold b:released", s.rows())
}
