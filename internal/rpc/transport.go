package rpc

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"seckill/internal/problem"
)

const (
	// A process has at most this many connections to one service for its own work, and for the crowd's requests.
	workConnections, crowdConnections = 64, 32
	// A call of the crowd's is refused if this many wait ahead of it, or once it has waited this long.
	// One that waited longer would get its turn only to run out of time, and close its connection.
	maxCrowdWaiting = 1024
	maxCrowdWait    = Timeout / 4
	// crowdHeader carries the mark of package crowd to the service.
	crowdHeader = "Seckill-Crowd"
)

var (
	// Transport is for callers that bound their own requests. Like the others it ignores proxy variables: calls carry credentials.
	Transport = newTransport(0)

	workTransport, crowdTransport = newTransport(workConnections), newTransport(crowdConnections)
	crowdQueues                   sync.Map // a *queue for each service's host

	errBusy = problem.New(problem.Unavailable, "too many requests are waiting; send the same request again")
)

// CloseIdleConnections ends the goroutines that wait on this process's idle connections to other services.
func CloseIdleConnections() {
	for _, transport := range []*http.Transport{Transport, workTransport, crowdTransport} {
		transport.CloseIdleConnections()
	}
}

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

// queue holds the crowd's calls to one service.
type queue struct {
	turns   *semaphore.Weighted
	waiting atomic.Int64
}

func (q *queue) awaitTurn(ctx context.Context) bool {
	if q.turns.TryAcquire(1) {
		return true
	}
	defer q.waiting.Add(-1)
	if q.waiting.Add(1) > maxCrowdWaiting {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, maxCrowdWait)
	defer cancel()
	return q.turns.Acquire(ctx, 1) == nil
}

// sendForCrowd sheds the calls that a service has no time for, so that they cannot fill our memory.
func sendForCrowd(request *http.Request) (*http.Response, error) {
	entry, found := crowdQueues.Load(request.URL.Host)
	if !found {
		entry, _ = crowdQueues.LoadOrStore(request.URL.Host, &queue{turns: semaphore.NewWeighted(crowdConnections)})
	}
	calls := entry.(*queue)
	if !calls.awaitTurn(request.Context()) {
		return nil, errBusy
	}
	defer calls.turns.Release(1)
	request.Header.Set(crowdHeader, "1")
	return crowdTransport.RoundTrip(request)
}
