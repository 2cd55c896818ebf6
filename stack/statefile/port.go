package statefile

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"time"

	"seckill/internal/loop"
)

const (
	// Ports lie below the kernel's range for outgoing connections, one of which
	// could otherwise take a server's port while it restarts.
	lowestPort, highestPort = 16384, 32767
	portAttempts            = 200
	// The servers of a run that was killed need a moment to let go of their ports.
	portPatience = 2 * time.Second
)

// claims holds a UDP socket for each port that was handed out, so that stacks which
// start together cannot pick one TCP port before either listens on it.
var claims sync.Map

// Loopback returns the loopback address with the given port.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// NewPort returns a free loopback port, which no other stack will pick while this process runs.
func NewPort() (int, error) {
	for range portAttempts {
		port := lowestPort + rand.IntN(highestPort-lowestPort)
		if tryPort(port) != nil {
			continue
		}
		if claim, err := net.ListenPacket("udp", Loopback(port)); err == nil {
			claims.Store(port, claim)
			return port, nil
		}
	}
	return 0, errors.New("found no free port on 127.0.0.1")
}

// Port returns the port in the file at path, which it writes if it is missing. It fails if the port is taken.
func Port(path string) (int, error) {
	text, err := value(path, func() (string, error) {
		port, err := NewPort()
		return strconv.Itoa(port), err
	})
	if err != nil {
		return 0, err
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%s must hold a port number: %w", path, err)
	}
	if err := loop.Until(context.Background(), portPatience/100, portPatience, func() error { return tryPort(int(port)) }); err != nil {
		return 0, fmt.Errorf("port %d is taken: stop the program that uses it, or put another port in %s (%w)", port, path, err)
	}
	return int(port), nil
}

func tryPort(port int) error {
	listener, err := net.Listen("tcp", Loopback(port))
	if err != nil {
		return err
	}
	return listener.Close()
}
