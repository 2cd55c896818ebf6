// Package faults stands between the roles of a rig, and drops, delays and repeats their calls.
// The faults come from outside, so the services need no test switches.
package faults

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"seckill/internal/rpc"
	"seckill/stack/rig"
)

// Rule picks a call's fault. It runs on the call's own goroutine, so it may block, and many run at once.
type Rule func(Call) Fault

// Observer hears of each delivery as it ends, before the caller does. Many run at once.
type Observer func(Delivery)

var errCut = errors.New("the proxy cut the connection")

// Proxy is the network between roles. Give its Front to rig.Options.Proxy.
type Proxy struct {
	rule     atomic.Pointer[Rule]
	observer atomic.Pointer[Observer]
	life     context.Context
	end      context.CancelFunc
	pending  atomic.Int64

	mu      sync.Mutex
	servers []*httptest.Server
}

// New returns a proxy that lets every call pass.
func New() *Proxy {
	p := &Proxy{}
	p.life, p.end = context.WithCancel(context.Background())
	p.SetRule(nil)
	p.Observe(nil)
	return p
}

// SetRule replaces the rule. With nil, every call passes.
func (p *Proxy) SetRule(rule Rule) {
	if rule == nil {
		rule = func(Call) Fault { return Fault{} }
	}
	p.rule.Store(&rule)
}

// Observe replaces the observer. With nil, there is none.
func (p *Proxy) Observe(observer Observer) {
	if observer == nil {
		observer = func(Delivery) {}
	}
	p.observer.Store(&observer)
}

// Pending counts the late requests and copies that no caller waits for, and that have yet to be delivered.
func (p *Proxy) Pending() int { return int(p.pending.Load()) }

// Front listens on loopback for the calls to role, which is at url, and returns its own URL.
func (p *Proxy) Front(role rig.Role, url string) string {
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = "http", strings.TrimPrefix(url, "http://"), ""
		},
		Transport: wire{p, role},
		// A role that is down must look down to its caller, not like a gateway that answers.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     log.New(io.Discard, "", 0),
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.servers = append(p.servers, server)
	return server.URL
}

// Close stops listening, and drops whatever is still kept back.
func (p *Proxy) Close() {
	p.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, server := range p.servers {
		server.CloseClientConnections()
		server.Close()
	}
}

// Repeat delivers a copy of a call that a rule or an observer has seen, and returns the role's status, or 0.
func (p *Proxy) Repeat(call Call) int {
	return discard(p.deliver(p.life, Delivery{Call: call, Copy: true, Arrived: time.Now()}))
}

// deliver waits as the delivery's fault says, sends the request, and tells the observer.
func (p *Proxy) deliver(ctx context.Context, delivery Delivery) (response *http.Response, err error) {
	if !p.wait(delivery.Fault.Delay, delivery.Fault.Hold) {
		return nil, errCut
	}
	delivery.Sent, err = time.Now(), errCut
	if !delivery.Fault.DropRequest {
		request := delivery.request.WithContext(ctx)
		if len(delivery.Body) > 0 {
			request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(delivery.Body)), nil }
			request.Body, _ = request.GetBody()
		}
		if response, err = rpc.Transport.RoundTrip(request); err == nil {
			delivery.Status = response.StatusCode
		}
	}
	delivery.Ended = time.Now()
	(*p.observer.Load())(delivery)
	return response, err
}

// wait returns false if the proxy is closed first.
func (p *Proxy) wait(delay time.Duration, release <-chan struct{}) bool {
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-p.life.Done():
		}
	}
	if release != nil {
		select {
		case <-release:
		case <-p.life.Done():
		}
	}
	return p.life.Err() == nil
}

func discard(response *http.Response, err error) (status int) {
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}
