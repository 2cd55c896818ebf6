package orchestrator

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRequestsPastTheBoundAreRefusedUntilOthersEnd(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}, 3), make(chan struct{})
	handler := atMost(2, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		entered <- struct{}{}
		<-release
	}))
	call := func() int {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		return reply.Code
	}
	var stuck sync.WaitGroup
	for range 2 {
		stuck.Go(func() { call() })
		<-entered
	}
	require.Equal(t, http.StatusServiceUnavailable, call())
	close(release)
	stuck.Wait()
	require.Equal(t, http.StatusOK, call())
}
