// Package keeper goes round the sales and keeps each gate in step with the stock database.
// A gate that is too high shows itself by refusals; one that is too low would never be noticed.
package keeper

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

const (
	roundInterval = time.Second
	salesPerRound = 50
)

// Keeper is one process's keeper.
type Keeper struct {
	gate   *gate.Gate
	stock  rpc.Client
	cursor string
	wake   chan struct{}

	menders   errgroup.Group
	verifying sync.WaitGroup

	mu sync.Mutex
	// suspects maps each suspect sale to whether a mender has it.
	suspects      map[string]bool
	verifications map[string]*verification
	// failure is a mender's latest error, until it is reported.
	failure error

	// Verify is called for a sale whose gate was built after a loss of data. It ends the
	// transactions that lost their settler, and returns once none is left. Set it before Run.
	Verify func(ctx context.Context, sale string) error
}

// New returns a keeper.
func New(g *gate.Gate, stock rpc.Client) *Keeper {
	k := &Keeper{gate: g, stock: stock, wake: make(chan struct{}, 1), suspects: map[string]bool{}, verifications: map[string]*verification{}}
	k.menders.SetLimit(maxMenders)
	return k
}

// Suspect has the keeper look at a sale until its gate is right.
func (k *Keeper) Suspect(sale string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, known := k.suspects[sale]; !known {
		k.suspects[sale] = false
	}
	k.wakeUp()
}

func (k *Keeper) wakeUp() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Run keeps the gates until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { loop.Every(ctx, "rebuild of gates", roundInterval, k.wake, k.mendSuspects) })
	loop.Every(ctx, "round of the gates", roundInterval, nil, k.goRound)
	running.Wait()
	_ = k.menders.Wait() // they return no error
	k.verifying.Wait()
}

func (k *Keeper) goRound(ctx context.Context) error {
	sales, err := stockapi.ListSales.Call(ctx, k.stock, page.Request{Limit: salesPerRound, Cursor: k.cursor})
	if err != nil {
		return err
	}
	k.cursor = ""
	if sales.Next != nil {
		k.cursor = *sales.Next
	}
	states, err := k.gate.States(ctx, page.Map(sales, func(sale stockapi.Sale) string { return sale.ID }).Items...)
	if err != nil {
		return err
	}
	for _, sale := range sales.Items {
		switch state := states[sale.ID]; {
		case k.gate.Retired(sale) && state.Built:
			err = errors.Join(err, k.gate.Retire(ctx, sale.ID))
		case k.gate.Retired(sale):
		case !state.Built || state.Unverified || state.Queued == 0 && differs(sale, state):
			k.Suspect(sale.ID)
		}
	}
	return err
}

func differs(sale stockapi.Sale, state gate.State) bool {
	return state.Suspect || state.Remaining != sale.Available || state.Sale.Version != sale.Version || state.Sale.Epoch != sale.Epoch
}
