// Package keeper goes round the sales and keeps each gate in step with the stock database.
// A gate that is too high shows itself by refusals; one that is too low would never be noticed.
package keeper

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

const (
	roundInterval = time.Second
	salesPerRound = 50
	// Long enough for a return that has reached the stock database to reach the gate.
	secondLook = 200 * time.Millisecond
)

// Keeper is one process's keeper.
type Keeper struct {
	gate   *gate.Gate
	stock  rpc.Client
	cursor string
	wake   chan struct{}

	mu       sync.Mutex
	suspects map[string]bool

	// Only mendSuspects touches verifications.
	verifications map[string]*verification
	verifying     sync.WaitGroup

	// Verify is called for a sale whose gate was built after a loss of data. It ends the
	// transactions that lost their settler, and returns once none is left. Set it before Run.
	Verify func(ctx context.Context, sale string) error
}

// New returns a keeper.
func New(g *gate.Gate, stock rpc.Client) *Keeper {
	return &Keeper{gate: g, stock: stock, wake: make(chan struct{}, 1), suspects: map[string]bool{}, verifications: map[string]*verification{}}
}

// Suspect has the keeper look at a sale until its gate is right.
func (k *Keeper) Suspect(sale string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.suspects[sale] = true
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

func (k *Keeper) mendSuspects(ctx context.Context) (err error) {
	k.mu.Lock()
	suspects := slices.Collect(maps.Keys(k.suspects))
	k.mu.Unlock()
	if len(suspects) == 0 {
		return nil
	}
	before, err := k.gate.States(ctx, suspects...)
	if err != nil || loop.Sleep(ctx, secondLook) != nil {
		return err
	}
	for _, sale := range suspects {
		right, failed := k.mend(ctx, sale, before[sale])
		if right || problem.Is(failed, problem.NotFound) || errors.Is(failed, gate.ErrRetired) {
			k.mu.Lock()
			delete(k.suspects, sale)
			k.mu.Unlock()
			delete(k.verifications, sale)
		} else if failed != nil && !errors.Is(failed, gate.ErrBusy) {
			err = failed
		}
	}
	return err
}

// mend rebuilds a gate that differs from the database and has stood still since before. It reports whether the gate is now right.
func (k *Keeper) mend(ctx context.Context, id string, before gate.State) (bool, error) {
	if !before.Built { // building it changes the sale's row, so the comparison is for the next turn
		_, err := k.gate.State(ctx, id)
		if err == nil {
			k.wakeUp()
		}
		return false, err
	}
	sale, err := stockapi.GetSale.Call(ctx, k.stock, id)
	if err != nil {
		return false, err
	}
	state, err := k.gate.State(ctx, id)
	if err != nil {
		return false, err
	}
	verified := state.Unverified && k.verified(ctx, id, state.Sale.Epoch)
	switch {
	case state.Queued == 0 && !differs(sale, state) && verified:
		// Not sooner: until the gate is right again, its mark tells the audit that we are at work.
		return true, k.gate.Verified(ctx, id)
	case state.Queued == 0 && !differs(sale, state):
		return !state.Unverified, nil
	case state.Queued > 0 || state.Changes != before.Changes:
		return false, nil
	}
	return false, k.gate.Rebuild(ctx, id)
}
