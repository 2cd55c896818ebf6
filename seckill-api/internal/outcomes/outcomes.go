// Package outcomes tells how purchases stand by the databases alone.
package outcomes

import (
	"context"

	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// Finder reaches the two services.
type Finder struct{ Stock, Orders rpc.Client }

// Find returns those of the purchases that the stock database has.
func (f Finder) Find(ctx context.Context, keys []stockapi.Key) ([]shopapi.Purchase, error) {
	holds, err := stockapi.FindHolds.Call(ctx, f.Stock, keys)
	if err != nil {
		return nil, err
	}
	return f.Purchases(ctx, holds)
}

// Purchases gives each hold its status. A hold alone is no order: its transaction may yet be rolled back.
// An order that can be seen is final, in both modes.
func (f Finder) Purchases(ctx context.Context, holds []stockapi.Hold) ([]shopapi.Purchase, error) {
	purchases := make([]shopapi.Purchase, len(holds))
	undecided := map[string]int{}
	var ids []string
	for i, hold := range holds {
		status := shopapi.Ordered
		switch hold.State {
		case stockapi.Failed:
			status = shopapi.Failed
		case stockapi.Frozen, stockapi.Held:
			status, undecided[hold.ID], ids = shopapi.Queued, i, append(ids, hold.ID)
		case stockapi.Sold, stockapi.Released:
		}
		purchases[i] = shopapi.Purchase{
			ID: hold.ID, SaleID: hold.SaleID, Variant: hold.Variant, Quantity: hold.Quantity, Status: status, Reason: hold.Reason, Buyer: hold.Buyer, GID: hold.GID,
		}
	}
	if len(ids) == 0 {
		return purchases, nil
	}
	ordered, err := orderapi.Existing.Call(ctx, f.Orders, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ordered {
		purchases[undecided[id]].Status = shopapi.Ordered
	}
	return purchases, nil
}
