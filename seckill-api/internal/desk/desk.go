// Package desk does what the API offers for sales and purchases, given input that has been checked.
package desk

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/ledger"
	"seckill/seckill-api/internal/recall"
	"seckill/seckill-api/internal/relay"
)

const (
	// Short, because a unit that comes back through another process is not announced here.
	soldOutMemory = 200 * time.Millisecond
	maxWaiters    = 10_000
)

// Desk serves buyers and operators.
type Desk struct {
	gate   *gate.Gate
	ledger ledger.Ledger
	relay  *relay.Relay
	// soldOut spares Redis the crowd of losers.
	soldOut recall.Refusals
	waiters chan struct{}
	listing singleflight.Group
}

// New returns a desk.
func New(g *gate.Gate, books ledger.Ledger, r *relay.Relay) *Desk {
	return &Desk{
		gate: g, ledger: books, relay: r, waiters: make(chan struct{}, maxWaiters),
		soldOut: recall.Refusals{Life: soldOutMemory},
	}
}

// Ready reports whether purchases can queue.
func (d *Desk) Ready(ctx context.Context) error { return d.gate.Ping(ctx) }

// OrderChanged sends a payment, cancel or refund on its way to the stock at once.
func (d *Desk) OrderChanged() { d.relay.Wake() }

// Returned forgets that a sale was sold out.
func (d *Desk) Returned(sale string) { d.soldOut.Forget(sale) }
