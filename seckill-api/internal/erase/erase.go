// Package erase takes a buyer out of both databases, Redis and DTM's payloads. Their purchases stay, under a random
// pseudonym and without addresses or metadata, so amounts and counts do not change. Every step can be repeated.
package erase

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const (
	// A request waits this long for its erasure, which then goes on by itself.
	requestPatience = 3 * time.Second
	retryPause      = 400 * time.Millisecond
	resumeInterval  = 5 * time.Second
	maxErasureTime  = time.Hour
	ordersPerCall   = 500
)

var errNotAtRest = errors.New("some of the buyer's purchases or orders are still on their way")

// Eraser erases buyers. Any number may work on one erasure at once.
type Eraser struct {
	gates     gate.Gates
	databases outcomes.Finder
	dtm       dtmapi.Client
	running   singleflight.Group
}

// New returns an eraser.
func New(gates gate.Gates, databases outcomes.Finder, dtm dtmapi.Client) *Eraser {
	return &Eraser{gates: gates, databases: databases, dtm: dtm}
}

// Erase starts an erasure, or finds the one that is under way, and waits a little for its end.
func (e *Eraser) Erase(ctx context.Context, buyer string, cause orderapi.Cause) (reply shopapi.Erasure, _ error) {
	queued, err := e.isInQueue(ctx, buyer, true)
	if err != nil {
		return reply, err
	}
	erasure, err := orderapi.BeginErasure.Call(ctx, e.databases.Orders, orderapi.ErasureRequest{Buyer: buyer, HasQueued: queued, Cause: cause})
	if err != nil {
		return reply, err
	}
	reply.Pseudonym = erasure.Pseudonym
	for patience := time.After(requestPatience); ; {
		select {
		case result := <-e.start(context.WithoutCancel(ctx), erasure):
			if result.Err == nil {
				reply.Done, reply.PayloadsRemain = true, result.Val.(bool)
				return reply, nil
			}
			if loop.Sleep(ctx, retryPause) != nil {
				return reply, nil
			}
		case <-patience:
			return reply, nil
		}
	}
}

// Run finishes the erasures that a request has left, or a crash has cut short, until ctx ends.
func (e *Eraser) Run(ctx context.Context) {
	loop.Every(ctx, "erasure of buyers", resumeInterval, nil, func(ctx context.Context) error {
		erasures, err := orderapi.ListErasures.Call(ctx, e.databases.Orders, rpc.None{})
		for _, erasure := range erasures {
			select {
			case result := <-e.start(ctx, erasure):
				err = errors.Join(err, result.Err)
			case <-ctx.Done():
			}
		}
		return err
	})
}

func (e *Eraser) start(ctx context.Context, erasure orderapi.Erasure) <-chan singleflight.Result {
	return e.running.DoChan(erasure.Pseudonym, func() (any, error) {
		ctx, cancel := context.WithTimeout(ctx, maxErasureTime)
		defer cancel()
		return e.carryOut(ctx, erasure)
	})
}

// carryOut first waits until nothing of the buyer's is moving, because an undo and the relay find a hold by its buyer.
func (e *Eraser) carryOut(ctx context.Context, erasure orderapi.Erasure) (payloadsRemain bool, _ error) {
	queued, err := e.isInQueue(ctx, erasure.Buyer, false)
	if err != nil {
		return false, err
	}
	if atRest, err := orderapi.IsAtRest.Call(ctx, e.databases.Orders, erasure.Buyer); err != nil || queued || !atRest {
		return false, errors.Join(err, errNotAtRest)
	}
	if err := e.rename(ctx, erasure); err != nil {
		return false, err
	}
	err = e.editPayloads(ctx, erasure)
	if payloadsRemain = errors.Is(err, dtmapi.ErrCannotEdit); payloadsRemain {
		slog.Warn("an unmodified DTM keeps an erased buyer's data in its payloads, until you delete them", "pseudonym", erasure.Pseudonym)
	} else if err != nil {
		return false, err
	}
	if ended, err := orderapi.EndErasure.Call(ctx, e.databases.Orders, erasure); err != nil || !ended {
		return false, errors.Join(err, errNotAtRest)
	}
	return payloadsRemain, nil
}

// isInQueue looks in every shard. A purchase that an operator has failed is there until its batch has been undone.
func (e *Eraser) isInQueue(ctx context.Context, buyer string, onlyUndecided bool) (found bool, _ error) {
	err := e.gates.Queue.EachInAnySale(ctx, func(purchases batch.Batch) (err error) {
		for _, lot := range purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return p.Buyer == buyer }) {
			own := batch.Batch{lot}
			if onlyUndecided && err == nil {
				own, err = e.gates.Queue.StillQueued(ctx, lot.Terms.Sale, own)
			}
			found = found || len(own) > 0
		}
		return err
	})
	return found, err
}

// rename goes from the holds to the gates and then to the orders, which are relayed to both under their new name.
func (e *Eraser) rename(ctx context.Context, erasure orderapi.Erasure) error {
	renamed, err := stockapi.Erase.Call(ctx, e.databases.Stock, stockapi.Erasure(erasure))
	if err != nil {
		return err
	}
	for sale, ids := range renamed {
		if err := e.gates.Rebuilder.Rename(ctx, sale, erasure.Buyer, erasure.Pseudonym, ids); err != nil {
			return err
		}
		for some := range slices.Chunk(ids, ordersPerCall) {
			if _, err := orderapi.RenameOrders.Call(ctx, e.databases.Orders, orderapi.Renaming{Erasure: erasure, Sale: sale, IDs: some}); err != nil {
				return err
			}
		}
	}
	return nil
}

// editPayloads searches by content. A purchase is in every transaction that was rolled back before its last, and a lost one has no row.
func (e *Eraser) editPayloads(ctx context.Context, erasure orderapi.Erasure) error {
	gids, err := e.dtm.SearchPayloads(ctx, append([]byte(`"buyer":`), jsonx.Marshal(erasure.Buyer)...))
	for i := 0; i < len(gids) && err == nil; i++ {
		err = e.dtm.EditPayloads(ctx, gids[i], erasure.Buyer, func(payload []byte) []byte {
			var purchases batch.Batch
			if jsonx.Unmarshal(payload, &purchases) != nil || purchases.Len() == 0 {
				return payload // This is the transaction of another system.
			}
			return withoutBuyer(purchases, erasure)
		})
	}
	return err
}

// withoutBuyer encodes a batch with the pseudonym, or with no buyer if hundreds of pseudonyms would not fit in DTM's column.
func withoutBuyer(purchases batch.Batch, erasure orderapi.Erasure) []byte {
	rename := func(from, to string) []byte {
		for _, purchase := range purchases.All() {
			if purchase.Buyer == from {
				purchase.Buyer, purchase.AddressID, purchase.Metadata = to, "", nil
			}
		}
		return jsonx.Marshal(purchases)
	}
	if payload := rename(erasure.Buyer, erasure.Pseudonym); len(payload) <= batch.MaxBytes {
		return payload
	}
	return rename(erasure.Pseudonym, "")
}
