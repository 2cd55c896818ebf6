package rpc

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/crowd"
	"seckill/internal/problem"
)

func TestTheCrowdsCallsAreBoundedAndHoldUpNoOther(t *testing.T) {
	const call Endpoint[None, None] = "/call"
	var arrived atomic.Int64
	release, mux := make(chan struct{}), http.NewServeMux()
	call.Serve(mux, func(ctx context.Context, _ None) (None, error) {
		if crowd.Marked(ctx) {
			arrived.Add(1)
			<-release
		}
		return None{}, nil
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	var calls sync.WaitGroup
	defer calls.Wait()
	defer close(release)

	ended := make(chan error, crowdConnections+1)
	for range cap(ended) {
		calls.Go(func() {
			_, err := call.Call(crowd.Mark(t.Context()), Client{URL: server.URL}, None{})
			ended <- err
		})
	}
	require.True(t, problem.Is(<-ended, problem.Unavailable), "the call that gets no connection is refused")
	_, err := call.Call(t.Context(), Client{URL: server.URL}, None{})
	require.NoError(t, err)
	assert.LessOrEqual(t, arrived.Load(), int64(crowdConnections))
}
