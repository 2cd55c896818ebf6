package gate

import (
	"context"
	"slices"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

const never = 1 << 53 // the largest time that Lua holds exactly

var updateScript, retireScript = script("update"), script("retire")

// ErrRebuilding means that the gate is being built from nothing, and cannot be used yet.
var ErrRebuilding = problem.New(problem.Unavailable, "the sale's gate is being rebuilt; send the request again")

// termsOf lists the fields and values that a gate takes from the sale's row.
// They are absolute, so that delivering them twice changes nothing.
func termsOf(sale stockapi.Sale) []any {
	ends := int64(never)
	if sale.Closed {
		ends = 0 // whatever Redis's clock says
	} else if sale.EndsAt != nil {
		ends = sale.EndsAt.UnixMilli()
	}
	return []any{
		"version", sale.Version, "sale", jsonx.Marshal(sale), "terms", jsonx.Marshal(sale.Terms()),
		"total", sale.Total, "limit", sale.PerBuyerLimit, "starts", sale.StartsAt.UnixMilli(), "ends", ends, "paused", sale.Paused,
	}
}

// Update gives the gate a sale's terms, unless it has newer ones, and puts the units of the returned
// purchases back, unless it already has. It fails while the gate is being built from nothing.
func (g *Gate) Update(ctx context.Context, sale stockapi.Sale, returned []stockapi.Key) error {
	keys, terms := g.keysOf(sale.ID), termsOf(sale)
	args := slices.Concat([]any{sale.Version, len(terms)}, terms)
	for _, purchase := range returned {
		args = append(args, purchaseField(purchase.ID, purchase.Buyer))
	}
	done, err := updateScript.Run(ctx, g.redis, []string{keys.queue, keys.gate, keys.lock}, args...).Bool()
	if err == nil && !done {
		return ErrRebuilding
	}
	g.gateless.Forget(sale.ID)
	return err
}

// Retire removes a sale's gate, unless some of its purchases are queued.
func (g *Gate) Retire(ctx context.Context, sale string) error {
	keys := g.keysOf(sale)
	return retireScript.Run(ctx, g.redis, []string{keys.queue, keys.gate}, sale).Err()
}

// Verified records that every hold which the gate was built from has been found to have its order.
func (g *Gate) Verified(ctx context.Context, sale string) error {
	return g.redis.HDel(ctx, g.keysOf(sale).gate, "unverified").Err()
}
