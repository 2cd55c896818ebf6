package orchestrator

import (
	"net/http"

	"seckill/internal/problem"
)

const maxRequestsAtOnce = 512

// atMost refuses requests past a number under way. DTM goes on with a request even after its caller
// has gone, so without this the retries of a long outage would pile up in memory.
func atMost(limit int, next http.Handler) http.Handler {
	places := make(chan struct{}, limit)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			next.ServeHTTP(w, r)
		default:
			problem.Write(w, r, problem.New(problem.Unavailable, "DTM has %d requests under way", limit))
		}
	})
}
