package rig

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"time"
)

const checkTimeout = time.Second

// balancer stands for a deployment's load balancer: it gives each connection to the next healthy instance.
type balancer struct {
	urls  []string
	turns atomic.Int64
}

// dial goes round the instances twice. The second time it takes any that accepts a connection.
func (b *balancer) dial() (server net.Conn, err error) {
	turn := int(b.turns.Add(1))
	for attempt := range 2 * len(b.urls) {
		url := b.urls[(turn+attempt)%len(b.urls)]
		if attempt < len(b.urls) && !passesCheck(url) {
			continue
		}
		if server, err = net.DialTimeout("tcp", strings.TrimPrefix(url, "http://"), checkTimeout); err == nil {
			break
		}
	}
	return server, err
}

func passesCheck(url string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	return checkHealth(ctx, url) == nil
}
