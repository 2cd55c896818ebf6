// Package preflight refuses, at start-up, an address or credential that does not work
// and a server whose settings would break a promise.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"seckill/internal/rpc"
	"seckill/stack/settings"
)

const (
	retryPause  = 100 * time.Millisecond
	peerTimeout = time.Second
)

// noAnswer marks a failure that may pass: the server could still be starting.
type noAnswer struct{ error }

// Servers checks the databases, the Redis and the broker that the running roles use.
func Servers(ctx context.Context, s *settings.Settings) error {
	deadline := time.Now().Add(s.ConnectWait)
	var problems []error
	databases := map[string]string{}
	for variable := range settings.Variables(&s.Addresses) {
		var check func() error
		switch address := *variable.Text; {
		case !variable.ReadBy(s.RunningRoles()...):
			continue
		case variable.Text == &s.RedisURL:
			check = func() error { return redisCheck{s.RedisPrefix, s.AcceptUnsyncedRedis}.run(ctx, address) }
		case strings.HasSuffix(variable.Name, "_DSN"):
			check = func() error { return checkMySQL(ctx, address) }
			if twin, shared := databases[databaseOf(address)]; shared {
				check = func() error { return fmt.Errorf("names the same database as %s; each role needs its own", twin) }
			}
			databases[databaseOf(address)] = variable.Name
		default:
			continue
		}
		problems = append(problems, settings.Problem(variable.Name, patiently(ctx, deadline, variable.Name, check)))
	}
	if s.RabbitMQURL != "" && s.Runs(settings.API) {
		const name = "SECKILL_RABBITMQ_URL"
		problems = append(problems, settings.Problem(name, patiently(ctx, deadline, name, func() error { return checkRabbitMQ(s.RabbitMQURL) })))
	}
	return errors.Join(problems...)
}

func patiently(ctx context.Context, deadline time.Time, variable string, check func() error) error {
	for attempt := 0; ; attempt++ {
		err := check()
		if _, passing := errors.AsType[noAnswer](err); !passing || ctx.Err() != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the server does not answer: %w", err)
		}
		if attempt == 0 {
			slog.Info("waiting for a server", "setting", variable, "error", err)
		}
		time.Sleep(retryPause)
	}
}

// Peers checks our tokens with the roles at the given addresses. A role that is down
// is no reason to stop: roles start in any order.
func Peers(ctx context.Context, s *settings.Settings, at settings.Addresses) error {
	ask := func(peer settings.Role, url, path, variable, token string) error {
		if url == "" || s.Runs(peer) || !refuses(ctx, url+path, token) {
			return nil
		}
		return settings.Problem(variable, fmt.Errorf("the %s role refuses this token", peer))
	}
	var problems []error
	if s.Runs(settings.API) {
		problems = append(problems,
			ask(settings.Stock, at.StockURL, "/rpc/", "SECKILL_STOCK_TOKEN", s.StockToken),
			ask(settings.Order, at.OrderURL, "/rpc/", "SECKILL_ORDER_TOKEN", s.OrderToken))
	}
	if s.Runs(settings.API) || s.Runs(settings.Console) {
		problems = append(problems, ask(settings.Orchestrator, at.DTMURL, "/version", "SECKILL_DTM_TOKEN", s.DTMToken))
	}
	return errors.Join(problems...)
}

func refuses(ctx context.Context, url, token string) bool {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := rpc.Transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusUnauthorized
}
