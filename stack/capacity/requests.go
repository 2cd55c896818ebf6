package capacity

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"seckill/internal/crowd"
	"seckill/internal/problem"
)

var errFull = problem.New(problem.Unavailable, "too many requests are under way; send the same request again")

// ShedCrowd marks the public's requests as the crowd's, and refuses those that would keep more than seven eighths
// of the API's connections busy. The rest is there for payments, operators and health checks.
func ShedCrowd(connections int, api http.Handler) http.Handler {
	var underWay atomic.Int64
	limit := int64(connections - connections/8)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; strings.HasPrefix(path, "/v1/admin/") || path == "/healthz" || path == "/readyz" {
			api.ServeHTTP(w, r)
			return
		}
		defer underWay.Add(-1)
		if underWay.Add(1) > limit {
			w.Header().Set("Connection", "close")
			_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // or the server would wait for the rest of the body
			problem.Write(w, r, errFull)
			return
		}
		api.ServeHTTP(w, r.WithContext(crowd.Mark(r.Context())))
	})
}
