package keeper

import (
	"context"
	"errors"
	"time"

	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

const (
	// Long enough for a return that has reached the stock database to reach the gate.
	secondLook = 200 * time.Millisecond
	// The rebuild of a large sale takes many seconds, and must not hold up the others.
	maxMenders = 4
)

// mendSuspects starts a mender for each suspect that has none, and does not wait for them.
func (k *Keeper) mendSuspects(ctx context.Context) error {
	idle, failure := k.idleSuspects()
	if len(idle) == 0 {
		return failure
	}
	before, err := k.gate.States(ctx, idle...)
	if err != nil || loop.Sleep(ctx, secondLook) != nil {
		return err
	}
	for _, sale := range idle {
		k.mu.Lock()
		k.suspects[sale] = true
		k.mu.Unlock()
		k.menders.Go(func() error {
			right, err := k.mend(ctx, sale, before[sale])
			k.mended(sale, right, err)
			if err == nil && !before[sale].Built {
				k.wakeUp()
			}
			return nil
		})
	}
	return failure
}

func (k *Keeper) idleSuspects() (idle []string, failure error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for sale, taken := range k.suspects {
		if !taken {
			idle = append(idle, sale)
		}
	}
	failure, k.failure = k.failure, nil
	return idle, failure
}

func (k *Keeper) mended(sale string, right bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.suspects[sale] = false
	if right || problem.Is(err, problem.NotFound) || errors.Is(err, gate.ErrRetired) {
		delete(k.suspects, sale)
		delete(k.verifications, sale)
	} else if err != nil && !errors.Is(err, gate.ErrBusy) && !errors.Is(err, gate.ErrRebuilding) {
		k.failure = err
	}
}

// mend rebuilds a gate that differs from the database and has stood still since before. It reports whether the gate is now right.
func (k *Keeper) mend(ctx context.Context, id string, before gate.State) (bool, error) {
	if !before.Built { // building it changes the sale's row, so the comparison is for the next turn
		_, err := k.gate.State(ctx, id)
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
