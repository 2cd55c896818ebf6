// Package forward passes TCP connections on, as a load balancer or a database's floating address does.
package forward

import (
	"context"
	"io"
	"net"

	"seckill/stack/statefile"
)

// Listen takes a loopback port, and joins each client to the server that dial connects to.
// Closing the listener leaves the joined connections open.
func Listen(ctx context.Context, dial func() (net.Conn, error)) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", statefile.Loopback(0))
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go join(client, dial)
		}
	}()
	return listener, nil
}

func join(client net.Conn, dial func() (net.Conn, error)) {
	defer client.Close()
	server, err := dial()
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
