// Package capacity bounds what a crowd can take of a process through a public port: its open files and its memory.
package capacity

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// A connection is never closed to make room sooner than this after it opened or was answered.
// That is its time to send a request, or to receive the end of a reply.
const grace = 250 * time.Millisecond

// Connections is a listener that keeps at most a number of connections open. When it is full it closes
// the one that has waited longest without a request, so idle and slow clients cannot keep others out.
// The server must use ConnContext and ConnState, and wrap its handler with Handler.
type Connections struct {
	net.Listener
	limit int

	mu   sync.Mutex
	open map[net.Conn]*connection
	// waiting holds the connections that have no request in the handler, the longest waiting first.
	waiting list.List
}

type connection struct {
	net.Conn
	since time.Time
	// place is its element of Connections.waiting, or nil while its request is served.
	place *list.Element
}

type connectionKey struct{}

// Limit keeps at most limit of the listener's connections open.
func Limit(listener net.Listener, limit int) *Connections {
	return &Connections{Listener: listener, limit: limit, open: map[net.Conn]*connection{}}
}

// Accept returns the next connection once there is room for it. Those behind it wait in the kernel's queue.
func (c *Connections) Accept() (net.Conn, error) {
	accepted, err := c.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for !c.admit(accepted) {
		time.Sleep(grace / 10)
	}
	return accepted, nil
}

func (c *Connections) admit(accepted net.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.open) >= c.limit && !c.closeLongestWaiting() {
		return false
	}
	c.open[accepted] = &connection{Conn: accepted}
	c.startWaiting(c.open[accepted])
	return true
}

// CloseWaiting closes the connections that are past their grace and have no request under way.
func (c *Connections) CloseWaiting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.closeLongestWaiting() {
	}
}

func (c *Connections) closeLongestWaiting() bool {
	first := c.waiting.Front()
	if first == nil {
		return false
	}
	longest := first.Value.(*connection)
	if time.Since(longest.since) < grace {
		return false
	}
	c.forget(longest.Conn)
	_ = longest.Close()
	return true
}

func (c *Connections) forget(closed net.Conn) {
	if known := c.open[closed]; known != nil {
		c.stopWaiting(known)
		delete(c.open, closed)
	}
}

func (c *Connections) startWaiting(known *connection) {
	known.since, known.place = time.Now(), c.waiting.PushBack(known)
}

func (c *Connections) stopWaiting(known *connection) {
	if known.place != nil {
		c.waiting.Remove(known.place)
		known.place = nil
	}
}

// ConnContext is for the field of http.Server with the same name.
func (c *Connections) ConnContext(ctx context.Context, accepted net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, accepted)
}

// ConnState is for the field of http.Server with the same name.
func (c *Connections) ConnState(changed net.Conn, state http.ConnState) {
	if state == http.StateClosed || state == http.StateHijacked {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.forget(changed)
	}
}

// Handler keeps a connection open for as long as next works on its request.
func (c *Connections) Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accepted, _ := r.Context().Value(connectionKey{}).(net.Conn)
		c.update(accepted, c.stopWaiting)
		defer c.update(accepted, c.startWaiting)
		next.ServeHTTP(w, r)
	})
}

func (c *Connections) update(accepted net.Conn, change func(*connection)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.open[accepted]; known != nil {
		change(known)
	}
}
