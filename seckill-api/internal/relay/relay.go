// Package relay carries on what the databases have marked as undelivered: the steps of orders to their holds and
// to the gate, and changes of sales to the gate and the event log. Every call can be repeated, and a mark is
// cleared last, so this needs no coordinator and any number of relays may run.
package relay

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/stock-svc/stockapi"
)

const (
	// Expiry is found by polling, and a unit must be back on sale within a second of it.
	orderInterval = 500 * time.Millisecond
	// A change of a sale is left for this loop only if the process that made it failed before it could deliver it.
	saleInterval = time.Second
	// The same holds for a block.
	blockInterval = 2 * time.Second
	// A gate that takes longer is passed over for now, so that it does not hold up the others.
	gatePatience = time.Second
)

// Relay is one process's relay.
type Relay struct {
	gates                 *gate.Sales
	databases             outcomes.Finder
	wakeOrders, wakeSales chan struct{}
	caughtUp              time.Time
	// unreachable has the sales whose gates have failed a delivery, until they answer again.
	unreachable sync.Map
	redisIsDown atomic.Bool
}

// New returns a relay.
func New(gates *gate.Sales, databases outcomes.Finder) *Relay {
	return &Relay{gates: gates, databases: databases, wakeOrders: make(chan struct{}, 1), wakeSales: make(chan struct{}, 1), caughtUp: time.Now()}
}

// Wake has the relay look for undelivered orders now.
func (r *Relay) Wake() { wake(r.wakeOrders) }

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Run relays until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { loop.Every(ctx, "relay of blocks", blockInterval, nil, r.gates.DeliverBlocks) })
	running.Go(func() { loop.Every(ctx, "relay of sales", saleInterval, r.wakeSales, r.relaySales) })
	running.Go(func() { loop.Every(ctx, "check of Redis", orderInterval, nil, r.probe) })
	loop.Every(ctx, "relay of orders", orderInterval, r.wakeOrders, r.relayOrders)
	running.Wait()
}

// update gives a gate a sale and its returns. If that fails, the sale is passed over until its gate answers again.
func (r *Relay) update(ctx context.Context, sale stockapi.Sale, returns []gate.Return) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, gatePatience)
	defer cancel()
	at, err := r.gates.Update(ctx, sale, returns)
	if err != nil {
		r.unreachable.Store(sale.ID, true)
	}
	return at, err
}

func (r *Relay) passedOver() (sales []string) {
	for sale := range r.unreachable.Range {
		sales = append(sales, sale.(string))
	}
	return sales
}

// probe finds out whether Redis answers, and which of the gates that were passed over do so again.
func (r *Relay) probe(ctx context.Context) error {
	pinging, cancel := context.WithTimeout(ctx, gatePatience)
	defer cancel()
	err := r.gates.Ping(pinging)
	r.redisIsDown.Store(err != nil)
	if sales := r.passedOver(); err == nil && len(sales) > 0 {
		var states map[string]gate.State
		states, err = r.gates.States(ctx, sales...)
		for sale := range states {
			r.unreachable.Delete(sale)
			r.Wake()
		}
	}
	return err
}
