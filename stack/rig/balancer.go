package rig

import (
	"context"
	"io"
	"net"
	"strings"
	"time"

	"seckill/stack/statefile"
)

const checkTimeout = time.Second

// balancer stands for a deployment's load balancer: it gives each connection to the next healthy instance.
type balancer struct {
	listener net.Listener
	urls     []string
}

func startBalancer(ctx context.Context, urls []string) (*balancer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", statefile.Loopback(0))
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener, urls: urls}
	go func() {
		for turn := 0; ; turn++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(client, turn)
		}
	}()
	return b, nil
}

func (b *balancer) url() string { return "http://" + b.listener.Addr().String() }

func (b *balancer) close() { _ = b.listener.Close() }

func (b *balancer) forward(client net.Conn, turn int) {
	defer client.Close()
	server := b.dial(turn)
	if server == nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

// dial goes round the instances twice. The second time it takes any that accepts a connection.
func (b *balancer) dial(turn int) net.Conn {
	for attempt := range 2 * len(b.urls) {
		url := b.urls[(turn+attempt)%len(b.urls)]
		if attempt < len(b.urls) && !passesCheck(url) {
			continue
		}
		if server, err := net.DialTimeout("tcp", strings.TrimPrefix(url, "http://"), checkTimeout); err == nil {
			return server
		}
	}
	return nil
}

func passesCheck(url string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	return checkHealth(ctx, url) == nil
}
