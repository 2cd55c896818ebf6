// Package shop does what the API offers for sales and purchases, given input that has been checked.
package shop

import (
	"context"

	"github.com/maypok86/otter/v2"

	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/relay"
)

const maxWaiters = 10_000

// Shop serves buyers and operators.
type Shop struct {
	Window *Window

	gates     gate.Gates
	databases outcomes.Finder
	relay     *relay.Relay
	// branches are the keys of the added branches, in order.
	branches []string
	waiters  chan struct{}
	// counts has the orders of some sales that have no gate.
	counts *otter.Cache[countKey, int64]
}

// New returns a shop.
func New(gates gate.Gates, databases outcomes.Finder, relay *relay.Relay, branches []string) *Shop {
	s := &Shop{gates: gates, databases: databases, relay: relay, branches: branches, waiters: make(chan struct{}, maxWaiters)}
	s.counts = otter.Must(&otter.Options[countKey, int64]{MaximumSize: maxCounts})
	s.Window = newWindow(s)
	return s
}

// Ready reports whether purchases can queue.
func (s *Shop) Ready(ctx context.Context) error { return s.gates.Sales.Ping(ctx) }

// OrderChanged sends a payment, cancel or refund on its way to the stock at once.
func (s *Shop) OrderChanged() { s.relay.Wake() }
