// Package relay delivers what the databases have marked as owed: the ends of orders to their holds
// and to the gate, and changes of sales to the gate. Every call can be repeated, and a mark is
// cleared last, so this needs no coordinator and any number of relays may run.
package relay

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
	"seckill/seckill-api/internal/outcomes"
	"seckill/stock-svc/stockapi"
)

const (
	// Expiry is found by polling, and a unit must be back on sale within a second of it.
	orderInterval = 400 * time.Millisecond
	// A change of a sale is owed only if the process that made it failed before it could tell the gate.
	saleInterval = 700 * time.Millisecond
)

// Relay is one process's relay.
type Relay struct {
	gate     *gate.Gate
	services outcomes.Finder
	wake     chan struct{}
	caughtUp time.Time
	// Returned is told of each sale that has got units back. Set it before Run.
	Returned func(sale string)
}

// New returns a relay.
func New(g *gate.Gate, services outcomes.Finder) *Relay {
	return &Relay{gate: g, services: services, wake: make(chan struct{}, 1), caughtUp: time.Now(), Returned: func(string) {}}
}

// Wake has the relay look for owed orders now.
func (r *Relay) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Run relays until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { loop.Every(ctx, "relay of sales", saleInterval, nil, r.relaySales) })
	loop.Every(ctx, "relay of orders", orderInterval, r.wake, r.relayOrders)
	running.Wait()
}

func (r *Relay) relayOrders(ctx context.Context) error {
	defer func() { metrics.RelayLag.Set(time.Since(r.caughtUp).Seconds()) }()
	owed, err := orderapi.Due.Call(ctx, r.services.Orders, orderapi.Poll{})
	if err == nil && len(owed) > 0 {
		err = r.deliver(ctx, owed)
	}
	if err != nil {
		return err
	}
	if len(owed) == orderapi.MaxUndelivered {
		r.Wake()
	} else {
		r.caughtUp = time.Now()
	}
	return nil
}

func (r *Relay) deliver(ctx context.Context, owed []orderapi.Line) error {
	var moves []stockapi.Movement
	returned := map[string][]stockapi.Key{}
	for _, order := range owed {
		key := stockapi.Key{SaleID: order.SaleID, Buyer: order.Buyer, ID: order.ID}
		switch {
		case order.Status == orderapi.Paid:
			moves = append(moves, stockapi.Movement{Key: key, To: stockapi.Sold})
		case order.WriteOff:
			moves = append(moves, stockapi.Movement{Key: key, To: stockapi.Released, WrittenOff: order.Quantity})
		case order.Status == orderapi.Refunded:
			moves = append(moves, stockapi.Movement{Key: key, To: stockapi.Released})
		case !order.Status.Live():
			moves = append(moves, stockapi.Movement{Key: key, To: stockapi.Released, Unpaid: true})
		}
		if !order.Status.Live() {
			returned[key.SaleID] = append(returned[key.SaleID], key)
		}
	}
	// The stock database first: a unit that the gate offers must be there to take.
	sales, err := stockapi.Move.Call(ctx, r.services.Stock, moves)
	if err != nil {
		return err
	}
	for _, sale := range sales {
		// A written-off unit comes back in the same step as the lower total, so it is never on offer.
		if failed := r.gate.Update(ctx, sale, returned[sale.ID]); failed != nil {
			owed, err = slices.DeleteFunc(owed, func(order orderapi.Line) bool { return order.SaleID == sale.ID }), failed
			continue
		}
		r.Returned(sale.ID)
	}
	_, clearErr := orderapi.Clear.Call(ctx, r.services.Orders, owed)
	return errors.Join(err, clearErr)
}

func (r *Relay) relaySales(ctx context.Context) error {
	owed, err := stockapi.ListUndelivered.Call(ctx, r.services.Stock, nil)
	for _, sale := range owed.Sales {
		if failed := r.DeliverSale(ctx, sale); failed != nil {
			err = failed
		}
	}
	return err
}

// DeliverSale gives the gate a sale's terms, and clears the sale's mark.
func (r *Relay) DeliverSale(ctx context.Context, sale stockapi.Sale) error {
	if err := r.gate.Update(ctx, sale, nil); err != nil {
		return err
	}
	r.Returned(sale.ID)
	_, err := stockapi.ClearSale.Call(ctx, r.services.Stock, stockapi.Delivery{Sale: sale.ID, Version: sale.Version})
	return err
}
