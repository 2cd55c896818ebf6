package purchase_test

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/lab/fixture"
	seckillapi "seckill/seckill-api"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

// It is not parallel, since it counts the goroutines of the whole process.
func TestAnAPIThatStopsSettlesItsQueueAndLeavesNoGoroutine(t *testing.T) {
	stack := stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.API, rig.Console}})
	before := goleak.IgnoreCurrent()
	api, err := seckillapi.Open(t.Context(), seckillapi.Config{
		RedisURL: stack.RedisURL, RedisPrefix: stack.RedisPrefix, DTM: stack.DTM, BranchSecret: secret.Pair{Current: stack.BranchSecret},
		Stock: rpc.Client{URL: stack.StockURL, Token: stack.StockToken}, Orders: rpc.Client{URL: stack.OrderURL, Token: stack.OrderToken},
		JWTSecret: secret.Pair{Current: stack.JWTSecret}, OperatorToken: secret.Pair{Current: stack.OperatorToken},
		Rate: 20, Burst: 60, Batch: 64, Queue: 1000, Retention: time.Hour,
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- api.Run(ctx) }()
	server := httptest.NewServer(api.Handler())
	stack.Operator.URL = server.URL

	s := saletest.OneEach(t, stack, batch.Saga, 200)
	require.Equal(t, map[string]int{"queued": 200}, fixture.Crowd(200, func(n int) string { return fixture.Outcome(s.Ask(buyer(n), "", 0)) }))
	server.Close()
	stop()
	require.NoError(t, <-stopped)
	require.NoError(t, api.Close())
	s.Agree(s.ID, 200)

	require.NoError(t, s.Stock.Close())
	require.NoError(t, s.Orders.Close())
	rpc.CloseIdleConnections()
	goleak.VerifyNone(t, before)
}
