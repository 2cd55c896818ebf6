package rig

import (
	"context"
	"io"
	"net"
	"strings"
	"time"

	"seckill/stack/keep"
)

// balancer stands for a deployment's load balancer: it gives each connection to the next instance that takes it.
type balancer struct {
	listener net.Listener
	targets  []string
}

func startBalancer(ctx context.Context, urls []string) (*balancer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", keep.Loopback(0))
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener}
	for _, url := range urls {
		b.targets = append(b.targets, strings.TrimPrefix(url, "http://"))
	}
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
	for offset := range b.targets {
		server, err := net.DialTimeout("tcp", b.targets[(turn+offset)%len(b.targets)], time.Second)
		if err != nil {
			continue
		}
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, client)
		}()
		_, _ = io.Copy(client, server)
		return
	}
}
