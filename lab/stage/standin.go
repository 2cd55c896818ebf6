package stage

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	barrier "seckill/barrier-sql"
	"seckill/internal/rpc"
	"seckill/internal/salebranch"
	"seckill/stock-svc/stockapi"
)

// standIn is how a protection is taken away without a switch in the services: the lab answers the
// calls to the stock's branch itself, on the real stock database.
type standIn struct{ branch atomic.Pointer[http.Handler] }

// ReplaceStockBranch has run answer the stock's branch until the act ends.
func (s *Stage) ReplaceStockBranch(run salebranch.Runner) {
	s.standIn.branch.Store(new(barrier.Serve(s.StockBarrier(), run)))
}

// StockBarrier returns the barrier in the stock database, for a stand-in to run behind.
func (s *Stage) StockBarrier() *barrier.Guard {
	guard, err := barrier.New(s.ctx, s.StockDB, s.Rig.StockToken)
	s.Check(err)
	return guard
}

// frontStock listens for the stock service, which is at url, and returns its own URL.
func (s *Stage) frontStock(url string) string {
	service := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(url, "http://")
		},
		Transport:    rpc.Transport,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }, // a service that is down must look down
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if branch := s.standIn.branch.Load(); branch != nil && r.URL.Path == stockapi.BranchPath {
			(*branch).ServeHTTP(w, r)
		} else {
			service.ServeHTTP(w, r)
		}
	}))
	s.Defer(server.Close)
	return server.URL
}
