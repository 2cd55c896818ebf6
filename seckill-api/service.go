// Package seckillapi is the API role: the public HTTP API, and the work behind it that turns
// admitted purchases into orders and ended orders back into stock.
package seckillapi

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/audit"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/internal/drawer"
	"seckill/seckill-api/internal/earlypay"
	"seckill/seckill-api/internal/erase"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/internal/rabbit"
	"seckill/seckill-api/internal/reconcile"
	"seckill/seckill-api/internal/relay"
	"seckill/seckill-api/internal/retention"
	"seckill/seckill-api/internal/settle"
	"seckill/seckill-api/internal/shop"
	"seckill/seckill-api/internal/web"
	"seckill/seckill-api/redisconn"
)

const (
	// What is still queued after this long stays in Redis, for the next start or another instance.
	maxDrain  = 5 * time.Second
	drainPoll = 20 * time.Millisecond
)

// Service is a running API role.
type Service struct {
	redis   redis.UniversalClient
	buyers  *auth.Buyers
	queue   *gate.Queue
	handler http.Handler
	workers []func(context.Context)
}

// Open puts the parts together. It waits for no other role.
func Open(_ context.Context, config Config) (*Service, error) {
	buyers, err := auth.Open(auth.Config{Secret: config.JWTSecret, JWKSURL: config.JWKSURL, Issuer: config.JWTIssuer, Audience: config.JWTAudience})
	if err != nil {
		return nil, err
	}
	client, err := redisconn.Open(config.RedisURL)
	if err != nil {
		buyers.Close()
		return nil, err
	}
	databases := outcomes.Finder{Stock: config.Stock, Orders: config.Orders}
	gates := gate.New(gate.Config{
		Redis: client, Replicated: redisconn.Replicated(config.RedisURL), Prefix: config.RedisPrefix, Stock: config.Stock,
		Batch: config.Batch, Queue: config.Queue, Retention: config.Retention,
	})
	transactions := purchase.New(purchase.Config{
		DTM: config.DTM, Stock: config.Stock, Orders: config.Orders, Added: config.Branches, BranchSecret: config.BranchSecret,
	})
	settler := settle.New(gates.Queue, transactions, databases)
	relays := relay.New(gates.Sales, databases)
	mender := reconcile.NewMender(gates, databases)
	auditor := audit.New(audit.Config{
		Gates: gates, Stock: config.Stock, Orders: config.Orders, DTM: config.DTM, Transactions: transactions,
		Settler: settler, Relay: relays, Mender: mender, Retention: config.Retention,
	})
	reconciler := reconcile.New(mender, auditor.EndOrphans, config.Retention)
	purger := retention.Purger{Queue: gates.Queue, DTM: config.DTM, Services: []rpc.Client{config.Stock, config.Orders}, Retention: config.Retention}
	front := shop.New(gates, databases, relays, slices.Sorted(maps.Keys(config.Branches)))
	eraser := erase.New(gates, databases, config.DTM)
	judge := earlypay.New(config.Orders, gates.Queue)

	s := &Service{redis: client, buyers: buyers, queue: gates.Queue}
	s.workers = []func(context.Context){gates.Run, relays.Run, reconciler.Run, purger.Run, transactions.AdoptOld, eraser.Run, judge.Run}
	s.workers = append(s.workers, drawer.New(gates, databases, relays, front).Run)
	carrier := settle.Carrier(settler.Here)
	if config.RabbitMQURL != "" {
		broker := rabbit.New(rabbit.Config{URL: config.RabbitMQURL, Prefix: config.RedisPrefix, Redeem: settler.Redeem})
		carrier, s.workers = settler.Through(broker.Publish), append(s.workers, broker.Run)
	}
	s.workers = append(s.workers, settle.NewLanes(settler, carrier, config.lanes()).Run)
	s.handler, err = web.New(web.Config{
		Shop: front, Entries: drawer.NewEntries(databases), Stock: config.Stock, Orders: config.Orders, Auditor: auditor, Settler: settler,
		Eraser: eraser, Judge: judge, Buyers: buyers, OperatorToken: config.OperatorToken, PaymentToken: config.PaymentToken,
		CORSOrigins: config.CORSOrigins, Rate: config.Rate, Burst: config.Burst,
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Handler serves the public API. It needs Run.
func (s *Service) Handler() http.Handler { return s.handler }

// Run does the background work. When ctx ends, it settles what is queued and then stops.
func (s *Service) Run(ctx context.Context) error {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, work := range s.workers {
		running.Go(func() { work(working) })
	}
	<-ctx.Done()
	s.drain(working)
	stop()
	running.Wait()
	return nil
}

func (s *Service) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxDrain)
	defer cancel()
	for {
		waiting, err := s.queue.Waiting(ctx)
		if err != nil || waiting == [gate.Shards]int64{} || loop.Sleep(ctx, drainPoll) != nil {
			return
		}
	}
}

// Close closes the connections.
func (s *Service) Close() error {
	s.buyers.Close()
	return s.redis.Close()
}
