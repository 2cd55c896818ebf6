package stack

import (
	"context"
	"errors"
	"math"
	"net"
	"net/url"
	"strconv"

	"seckill/stack/settings"
	"seckill/stack/statefile"
)

// listen takes a port for each running role, and gives every role that has no URL its own.
func (s *stack) listen(ctx context.Context) (err error) {
	for _, name := range settings.Roles {
		endpoint := s.Endpoint(name)
		switch {
		case s.Runs(name):
			err = s.listenFor(ctx, name, endpoint)
		case s.local && name.Internal():
			err = s.reserveFor(name, endpoint)
		}
		if err != nil {
			return err
		}
	}
	s.metrics, err = newListener(ctx, s.MetricsHost, int(s.MetricsPort), "SECKILL_METRICS_PORT", s.budget.Metrics)
	return err
}

func (s *stack) listenFor(ctx context.Context, name settings.Role, endpoint settings.Endpoint) error {
	port, err := s.portFor(ctx, name, endpoint)
	if err != nil {
		return err
	}
	listener, err := newListener(ctx, endpoint.Host, port, endpoint.PortVariable, s.maxConnections(name))
	if err != nil {
		return err
	}
	s.roles = append(s.roles, &role{name: name, listener: listener})
	if endpoint.URL != nil && (*endpoint.URL == "" || name == settings.API) {
		*endpoint.URL = listener.url + endpoint.Path
	}
	return nil
}

// maxConnections bounds the public ports. The other roles are called only by roles, which bound their own calls.
func (s *stack) maxConnections(name settings.Role) int {
	switch name {
	case settings.API:
		return s.budget.API
	case settings.Console:
		return s.budget.Console
	default:
		return math.MaxInt
	}
}

// reserveFor gives a URL to a role that local mode leaves out, so that another process can take its place.
func (s *stack) reserveFor(name settings.Role, endpoint settings.Endpoint) error {
	port, err := s.dir.Port(name)
	*endpoint.URL = "http://" + statefile.Loopback(port) + endpoint.Path
	return err
}

// portFor returns the port on which a role is to listen, or 0 for any.
func (s *stack) portFor(ctx context.Context, name settings.Role, endpoint settings.Endpoint) (int, error) {
	switch {
	case *endpoint.Port != 0 || name == settings.API || name == settings.Console && !s.local:
		return int(*endpoint.Port), nil
	case name.Internal() && *endpoint.URL != "":
		return loopbackPort(*endpoint.URL, endpoint.PortVariable)
	}
	if err := s.openDir(ctx); err != nil {
		return 0, err
	}
	port, err := s.dir.Port(name)
	return port, settings.Problem(endpoint.PortVariable, err)
}

// loopbackPort takes a role's port from its own URL, if that can only mean this machine.
func loopbackPort(address, portVariable string) (int, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Port() == "" || parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return 0, settings.Problem(portVariable, errors.New("is not set, and the role's URL does not say which port of this machine it leads to"))
	}
	return strconv.Atoi(parsed.Port())
}
