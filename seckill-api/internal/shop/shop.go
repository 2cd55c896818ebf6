// Package shop does what the API offers for sales and purchases, given input that has been checked.
package shop

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/refusalcache"
	"seckill/seckill-api/internal/relay"
)

const (
	// Short, because a unit that comes back through another process is not announced here.
	soldOutMemory = 200 * time.Millisecond
	maxWaiters    = 10_000
)

// Shop serves buyers and operators.
type Shop struct {
	gate   *gate.Gate
	ledger outcomes.Finder
	relay  *relay.Relay
	// soldOut spares Redis the crowd of losers.
	soldOut refusalcache.Refusals
	waiters chan struct{}
	listing singleflight.Group
}

// New returns a shop.
func New(g *gate.Gate, books outcomes.Finder, r *relay.Relay) *Shop {
	return &Shop{
		gate: g, ledger: books, relay: r, waiters: make(chan struct{}, maxWaiters),
		soldOut: refusalcache.Refusals{Life: soldOutMemory},
	}
}

// Ready reports whether purchases can queue.
func (s *Shop) Ready(ctx context.Context) error { return s.gate.Ping(ctx) }

// OrderChanged sends a payment, cancel or refund on its way to the stock at once.
func (s *Shop) OrderChanged() { s.relay.Wake() }

// Returned forgets that a sale was sold out.
func (s *Shop) Returned(sale string) { s.soldOut.Forget(sale) }
