package settle

import (
	"context"
	"errors"
	"fmt"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
	"seckill/stock-svc/stockapi"
)

// awaitOthers handles the purchases that were refused because another transaction had them. That one may have lost
// its settler, so it is helped to its end. If it has been rolled back, the purchases are ours to run after all.
func (a *attempt) awaitOthers(ctx context.Context, open batch.Batch, result *gate.Result) (batch.Batch, error) {
	holds, err := stockapi.FindHolds.Call(ctx, a.databases.Stock, stockapi.Keys(open))
	if err != nil {
		return nil, err
	}
	if len(holds) > 0 {
		return nil, a.helpAlong(ctx, holds[0].GID)
	}
	orders, err := orderapi.FindLines.Call(ctx, a.databases.Orders, open.IDs())
	if err != nil {
		return nil, err
	}
	buyers := map[string]string{}
	for _, order := range orders {
		if order.Status != orderapi.Pending {
			buyers[order.ID] = order.Buyer
		}
	}
	// An order without its hold is damage for the audit to name, but the buyer does have the order.
	result.Ordered = append(result.Ordered, open.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return buyers[p.ID] == p.Buyer })...)
	// If the order is another's, its buyer was erased, and has now sent the same key again.
	reused := open.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return buyers[p.ID] != "" && buyers[p.ID] != p.Buyer })
	if len(reused) > 0 {
		reasons := batch.Refusal{}
		for _, id := range reused.IDs() {
			reasons[id] = string(problem.KeyReused)
		}
		if _, err := stockapi.Fail.Call(ctx, a.databases.Stock, stockapi.Failure{GID: a.GID, Batch: reused, Reasons: reasons}); err != nil {
			return nil, err
		}
		return nil, errLookAgain
	}
	return open.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return buyers[p.ID] == "" }), nil
}

var errLookAgain = errors.New("the stock database has new outcomes")

// helpAlong sends the undos of another transaction that has failed. It stops one that waits for an
// added branch and has no batch, because no settler would ever narrow that one down. It always returns why to look again.
func (a *attempt) helpAlong(ctx context.Context, other string) error {
	_, err := a.transactions.Conclude(ctx, other, a.amendments()...)
	step, _ := waitingAt(err)
	if _, atAddedBranch := purchase.AddedKey(step); atAddedBranch {
		if _, batchErr := a.queue.Progress(ctx, a.Shard, other); errors.Is(batchErr, gate.ErrGone) {
			_, err = a.stop(ctx, other, a.amendments()...)
		}
	}
	if err != nil {
		return fmt.Errorf("transaction %s has its purchases: %w", other, err)
	}
	return fmt.Errorf("transaction %s has ended, and still has holds without orders: repair the sale", other)
}
