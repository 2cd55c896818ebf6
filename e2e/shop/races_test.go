package shop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stock-svc/stockapi"
)

// stackWithout runs a stack in which the requests to role that blocked picks get 503.
func stackWithout(t *testing.T, role rig.Role, blocked func(*http.Request) bool) *rig.Rig {
	t.Helper()
	return ownStack(t, rig.Options{Proxy: func(proxied rig.Role, target string) string {
		if proxied != role {
			return target
		}
		parsed, err := url.Parse(target)
		require.NoError(t, err)
		forward := httputil.NewSingleHostReverseProxy(parsed)
		forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if blocked(r) {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			forward.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		return proxy.URL
	}})
}

func TestOrderThatEndsBeforeItsStockIsConfirmedReturnsItsUnitOnce(t *testing.T) {
	var confirming atomic.Bool
	stack := stackWithout(t, rig.Stock, func(r *http.Request) bool { return r.URL.Query().Get("op") == "confirm" && !confirming.Load() })
	s, ctx := saletest.OneEach(t, stack, batch.TCC, 1), t.Context()
	purchase, err := s.As("li").Buy(ctx, s.ID, "", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := s.Stack.Operator.CancelAny(ctx, purchase.ID)
		return err == nil
	}, patience, poll)
	s.AwaitUnits(1, 1)

	confirming.Store(true)
	purchase, err = s.As("li").Purchase(ctx, s.ID, purchase.ID, 30)
	require.NoError(t, err)
	require.Equal(t, shopapi.Ordered, purchase.Status)
	s.OrderAs("li")
	s.RequireRefusal("wu", problem.SoldOut)
	s.Clean()
}

func TestReturnThatIsDeliveredAgainAndAgainCountsOnce(t *testing.T) {
	var clears atomic.Int64
	stack := stackWithout(t, rig.Order, func(r *http.Request) bool { return r.URL.Path == string(orderapi.Clear) && clears.Add(1) <= 4 })
	s := saletest.OneEach(t, stack, batch.Saga, 1)
	_, err := s.As("li").Cancel(t.Context(), s.OrderAs("li"))
	require.NoError(t, err)
	s.AwaitUnits(1, 1)
	s.OrderAs("li")
	require.Eventually(t, func() bool { return clears.Load() > 4 }, patience, poll)
	s.AwaitUnits(0, 1)
	s.RequireRefusal("wu", problem.SoldOut)
}

func TestChangeThatOnlyReachedMySQLStillReachesTheGate(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 0), t.Context()
	// These are the calls of an API that dies before it can tell Redis.
	stock := rpc.Client{URL: s.Stack.DirectURL(rig.Stock), Token: s.Stack.StockToken}
	_, err := stockapi.EditSale.Call(ctx, stock, stockapi.Edit{Sale: s.ID, Paused: new(true)})
	require.NoError(t, err)
	_, err = stockapi.Restock.Call(ctx, stock, stockapi.Restocking{Sale: s.ID, Key: "k", Units: 2})
	require.NoError(t, err)
	s.AwaitUnits(2, 2)
	s.RequireRefusal("li", problem.Paused)

	repeated, err := s.Stack.Operator.Restock(ctx, s.ID, "k", 2)
	require.NoError(t, err)
	require.EqualValues(t, 2, repeated.Remaining)
}

func TestReturnsAndRestocksThatRaceARebuildCountOnce(t *testing.T) {
	const units = 40
	s, ctx := saletest.OneEach(t, ownStack(t, rig.Options{}), batch.Saga, units), t.Context()
	ids := make([]string, units)
	var crowd sync.WaitGroup
	for n := range units {
		crowd.Go(func() { ids[n] = s.OrderAs(fmt.Sprint(n)) })
	}
	crowd.Wait()
	for n, id := range ids {
		_, err := s.Stack.Operator.CancelAny(ctx, id)
		require.NoError(t, err)
		if n%4 == 0 {
			crowd.Go(func() { assert.NoError(t, s.Stack.WipeRedis(ctx)) })
			crowd.Go(func() {
				assert.Eventually(t, func() bool {
					_, err := s.Stack.Operator.Restock(ctx, s.ID, id, 1)
					return err == nil
				}, patience, poll)
			})
		}
	}
	crowd.Wait()
	s.AwaitUnits(units+units/4, units+units/4)
	s.Clean()
}
