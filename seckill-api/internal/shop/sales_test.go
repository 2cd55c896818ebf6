package shop

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/stock-svc/stockapi"
)

func TestPollingASaleWithoutAGateCountsItsHoldsOnlyWhenItsRowHasChanged(t *testing.T) {
	t.Parallel()
	var counts atomic.Int64
	impatient, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	calls := http.NewServeMux()
	stockapi.CountOrdered.Serve(calls, func(context.Context, string) (int64, error) {
		defer giveUp()
		return counts.Add(1), nil
	})
	stock := httptest.NewServer(calls)
	defer stock.Close()
	s := New(gate.Gates{}, outcomes.Finder{Stock: rpc.Client{URL: stock.URL}}, nil, nil)

	sale := stockapi.Sale{ID: "idle"}
	_, _ = s.countOrdered(impatient, sale)
	var pollers sync.WaitGroup
	for range 10 {
		pollers.Go(func() {
			count, err := s.countOrdered(t.Context(), sale)
			assert.NoError(t, err)
			assert.EqualValues(t, 1, count)
		})
	}
	pollers.Wait()

	for i, field := range []*int64{&sale.Available, &sale.Version, &sale.Epoch} {
		*field++
		count, err := s.countOrdered(t.Context(), sale)
		require.NoError(t, err)
		require.EqualValues(t, 2+i, count)
	}
}
