package rpc

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"seckill/internal/problem"
)

const (
	// A process has at most this many connections to one service for its own work, and for the crowd's requests.
	workConnections, crowdConnections = 64, 32
	// Past this many calls of the crowd's to one service, under way or waiting for a connection, the next is refused.
	maxCrowdCalls = 1024
	// crowdHeader carries the mark of package crowd to the service.
	crowdHeader = "Seckill-Crowd"
)

var (
	// Transport is for callers that bound their own requests. Like the others it ignores proxy variables: calls carry credentials.
	Transport = newTransport(0)

	workTransport, crowdTransport = newTransport(workConnections), newTransport(crowdConnections)
	crowdCalls                    sync.Map // an *atomic.Int64 for each service's host

	errBusy = problem.New(problem.Unavailable, "too many requests are waiting; send the same request again")
)

// newTransport makes requests past maxConnections wait for a connection. With 0 there is no bound.
func newTransport(maxConnections int) *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 2 * time.Second}).DialContext,
		TLSHandshakeTimeout: Timeout,
		MaxConnsPerHost:     maxConnections,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
}

// sendForCrowd refuses a call at once if too many are ahead of it, so that a slow service cannot fill our memory.
func sendForCrowd(request *http.Request) (*http.Response, error) {
	entry, _ := crowdCalls.LoadOrStore(request.URL.Host, new(atomic.Int64))
	calls := entry.(*atomic.Int64)
	defer calls.Add(-1)
	if calls.Add(1) > maxCrowdCalls {
		return nil, errBusy
	}
	request.Header.Set(crowdHeader, "1")
	return crowdTransport.RoundTrip(request)
}
