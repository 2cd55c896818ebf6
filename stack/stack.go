// Package stack runs roles in one process: it listens, opens each service, serves, and drains.
// In local mode it also runs the servers.
package stack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"seckill/stack/capacity"
	"seckill/stack/local"
	"seckill/stack/preflight"
	"seckill/stack/settings"
)

type stack struct {
	settings.Settings
	local    bool
	dir      *local.Dir // nil until something has to be kept
	budget   capacity.Budget
	roles    []*role
	metrics  *listener
	draining atomic.Bool
	failed   chan error
}

// Serve runs the roles until ctx ends, then drains them. It writes their addresses to out once they are ready.
func Serve(ctx context.Context, given settings.Settings, out io.Writer) (err error) {
	setUpLogs(given.Running)
	go tuneCollector(ctx)
	if len(given.Role) == 0 {
		local.ForgetOwnAddresses(&given)
	}
	s := &stack{Settings: given, local: given.Local(), failed: make(chan error, 1)}
	defer func() { err = errors.Join(err, s.stop()) }()
	if err := s.start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil // interrupted, which is no failure
		}
		return err
	}
	s.announce(out)
	select {
	case err := <-s.failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("draining; a second Ctrl-C ends at once and loses nothing")
	s.draining.Store(true)
	time.Sleep(s.DrainDelay)
	return nil
}

func (s *stack) start(ctx context.Context) error {
	if err := errors.Join(s.CheckValues(), s.planCapacity()); err != nil {
		return err
	}
	if s.local {
		if err := s.openDir(ctx); err != nil {
			return err
		}
	} else if err := s.CheckComplete(); err != nil {
		return err
	}
	peers := s.Addresses // the roles that run elsewhere; listening adds our own
	// Listening comes first, so that a taken port is reported before anything slow.
	if err := s.listen(ctx); err != nil {
		return err
	}
	if s.local {
		if err := s.dir.Provide(ctx, &s.Settings); err != nil {
			return err
		}
	}
	if err := errors.Join(preflight.Servers(ctx, &s.Settings), preflight.Peers(ctx, &s.Settings, peers)); err != nil {
		return err
	}
	for _, role := range s.roles {
		if err := role.start(ctx, s); err != nil {
			return err
		}
	}
	s.metrics.serve(metricsHandler(s.metrics.loopback()), s.fail)
	if !s.local {
		return nil
	}
	published := s.Shared()
	published["SECKILL_METRICS_URL"] = s.metrics.url + metricsPath
	if console := s.find(settings.Console); console != nil {
		published["SECKILL_CONSOLE_URL"] = console.listener.url
	}
	return s.dir.Publish(published)
}

// stop ends each role before the ones that it calls, so that work in flight can finish, and the servers last.
func (s *stack) stop() (err error) {
	if s.dir != nil {
		s.dir.Withdraw()
	}
	for _, role := range slices.Backward(s.roles) {
		err = errors.Join(err, role.stop())
	}
	if s.metrics != nil {
		s.metrics.close()
	}
	if s.dir != nil {
		err = errors.Join(err, s.dir.Close())
	}
	return err
}

func (s *stack) openDir(ctx context.Context) (err error) {
	if s.dir == nil {
		s.dir, err = local.Open(ctx, s.Dir)
	}
	return err
}

// fail ends Serve with the first error that it is given.
func (s *stack) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

func (s *stack) find(name settings.Role) *role {
	if index := slices.IndexFunc(s.roles, func(r *role) bool { return r.name == name }); index >= 0 {
		return s.roles[index]
	}
	return nil
}

func (s *stack) announce(out io.Writer) {
	text := "seckill is ready\n"
	for _, role := range slices.Backward(s.roles) {
		if !s.local || !role.name.Internal() {
			text += fmt.Sprintf("  %-13s %s\n", role.name, role.listener.url)
		}
	}
	text += fmt.Sprintf("  %-13s %s\n", "metrics", s.metrics.url+metricsPath)
	if s.local {
		text += fmt.Sprintf("Tokens and addresses, for another shell: eval \"$(%s env --dir %q)\"\n", os.Args[0], s.Dir)
	}
	if s.LogFormat == "text" {
		_, _ = io.WriteString(out, text)
	} else {
		slog.Info("seckill is ready", "roles", s.RunningRoles())
	}
}

func setUpLogs(running settings.Running) {
	options := &slog.HandlerOptions{Level: running.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if running.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}
