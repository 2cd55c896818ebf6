package stack

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"seckill/internal/problem"
	"seckill/stack/capacity"
	"seckill/stack/settings"
)

// service is what every role's package opens.
type service interface {
	Handler() http.Handler
	Close() error
}

// worker is a service with background work. Run drains once its context ends.
type worker interface {
	Run(ctx context.Context) error
}

// role is a service on its listener.
type role struct {
	name     settings.Role
	listener *listener
	service  service
	stopWork func() error
}

func (r *role) start(ctx context.Context, s *stack) error {
	opened, err := open(ctx, r.name, &s.Settings)
	if err != nil {
		return fmt.Errorf("start the %s role: %w", r.name, err)
	}
	r.service = opened
	if work, ok := opened.(worker); ok {
		// The work outlasts ctx: requests that are draining still wait for it.
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		ended := make(chan error, 1)
		go func() {
			err := work.Run(ctx)
			if ctx.Err() == nil {
				s.fail(fmt.Errorf("the %s role stopped working", r.name))
			}
			ended <- err
		}()
		r.stopWork = func() error { cancel(); return <-ended }
	}
	handler := s.leaving(opened.Handler())
	if r.name == settings.API {
		handler = capacity.ShedCrowd(s.budget.API, handler)
	}
	r.listener.serve(handler, s.fail)
	return nil
}

func (r *role) stop() (err error) {
	r.listener.drain()
	if r.stopWork != nil {
		if err = r.stopWork(); errors.Is(err, context.Canceled) {
			err = nil
		}
	}
	if r.service != nil {
		err = errors.Join(err, r.service.Close())
	}
	return err
}

// leaving turns callers towards other instances once the process has been told to stop: health checks
// fail, and each connection is closed by a reply, never under a request that is on its way.
func (s *stack) leaving(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
			if r.URL.Path == "/readyz" || r.URL.Path == "/healthz" {
				problem.Write(w, r, problem.New(problem.Unavailable, "this instance is stopping"))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
