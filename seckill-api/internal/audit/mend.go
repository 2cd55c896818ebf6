package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

// Each call recounts the whole sale, so these chunks are as large as a statement allows.
const correctionsPerCall = 4000

func (in *inspection) restoreOrders(ctx context.Context, todo plan) error {
	for gid, cases := range byTransaction(todo[restore]) {
		_, purchases, err := in.lookUp(ctx, gid)
		if err != nil {
			return err
		}
		restoring, buyerOfLost := orderapi.Restoring{GID: gid, Limit: in.sale.HighestLimit()}, map[string]string{}
		for _, found := range cases {
			if buyerOfLost[found.key.ID] = found.key.Buyer; found.hold.State == stockapi.Sold {
				restoring.Sold = append(restoring.Sold, found.key.ID)
			}
		}
		restoring.Batch = purchases.Filter(func(_ *batch.Lot, purchase *batch.Purchase) bool { return buyerOfLost[purchase.ID] != "" })
		for _, purchase := range restoring.Batch.All() {
			// The hold has another buyer after an erasure that has left this payload without one, or could not reach it.
			if buyer := buyerOfLost[purchase.ID]; buyer != purchase.Buyer {
				purchase.Buyer, purchase.AddressID, purchase.Metadata = buyer, "", nil
			}
		}
		if _, err := orderapi.Restore.Call(ctx, in.Orders, restoring); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) mendOrders(ctx context.Context, todo plan) error {
	var pending []orderapi.Line
	var unpaid, buyers []string
	for _, found := range todo[drop] {
		if found.order.Status == orderapi.Pending {
			pending = append(pending, found.order)
		}
	}
	for _, found := range todo[liftDeadline] {
		unpaid = append(unpaid, found.key.ID)
	}
	for _, found := range todo[recountBuyer] {
		buyers = append(buyers, found.key.Buyer)
	}
	recount := func(ctx context.Context, orders rpc.Client, buyers []string) (rpc.None, error) {
		return orderapi.Recount.Call(ctx, orders, orderapi.Buyers{Sale: in.sale.ID, Limit: in.sale.HighestLimit(), Buyers: buyers})
	}
	return cmp.Or(
		inChunks(ctx, orderapi.DropPending.Call, in.Orders, pending),
		inChunks(ctx, orderapi.LiftDeadlines.Call, in.Orders, unpaid),
		inChunks(ctx, recount, in.Orders, buyers),
	)
}

func inChunks[Item any](ctx context.Context, call func(context.Context, rpc.Client, []Item) (rpc.None, error), service rpc.Client, items []Item) error {
	for chunk := range slices.Chunk(items, keysPerCall) {
		if _, err := call(ctx, service, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) mendHolds(ctx context.Context, todo plan) error {
	corrections := in.corrections(ctx, todo)
	chunks := slices.Collect(slices.Chunk(corrections, correctionsPerCall))
	if len(chunks) == 0 && len(todo[recountStock]) > 0 {
		chunks = append(chunks, nil)
	}
	for _, chunk := range chunks {
		mended, err := stockapi.Mend.Call(ctx, in.Stock, stockapi.Mending{Sale: in.sale.ID, Corrections: chunk, By: in.by})
		if err != nil {
			return err
		}
		if err := in.Relay.DeliverSale(ctx, mended); err != nil {
			return err
		}
	}
	return nil
}

// corrections puts first those that give units back, and then those of paid orders: the units may not last for all.
func (in *inspection) corrections(ctx context.Context, todo plan) (all []stockapi.Correction) {
	for _, found := range todo[drop] {
		if found.hold.GID == found.gid && (found.hold.State == stockapi.Frozen || found.hold.State == stockapi.Held) {
			all = append(all, stockapi.Correction{Key: found.key, From: found.hold})
		}
	}
	for _, found := range todo[release] {
		released := found.hold
		released.State = stockapi.Released
		all = append(all, stockapi.Correction{Key: found.key, From: found.hold, To: released})
	}
	asking, cancel := context.WithTimeout(ctx, rpc.Timeout)
	defer cancel()
	for gid, cases := range byTransaction(todo[followOrder]) {
		_, purchases, _ := in.lookUp(asking, gid) // a hold can do without what only DTM has
		for _, found := range cases {
			all = append(all, found.following(purchases))
		}
	}
	rank := func(c stockapi.Correction) int {
		switch {
		case c.Takes() <= 0:
			return 0
		case c.To.State == stockapi.Sold:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(all, func(a, b stockapi.Correction) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.To.At, b.To.At)) })
	return all
}

// following makes a hold match its order. A missing hold takes its time and its request's hash from the transaction's purchases.
func (p pair) following(purchases batch.Batch) stockapi.Correction {
	to := stockapi.Hold{
		Key: p.key, Variant: p.order.Variant, Quantity: p.order.Quantity, State: holdFor[p.order.Status],
		Refunded: p.order.RefundedQuantity, WrittenOff: p.order.WrittenOffQuantity, Returned: p.order.ReturnedQuantity,
		GID: p.order.GID, Hash: p.hold.Hash, At: cmp.Or(p.hold.At, time.Now().UnixMilli()),
	}
	for lot, purchase := range purchases.All() {
		if purchase.ID == p.key.ID {
			to.Hash, to.At = purchase.Hash, lot.AdmittedAt(purchase)
		}
	}
	correction := stockapi.Correction{Key: p.key, From: p.hold, To: to}
	if p.lacksLateReturn() {
		correction.WriteOff = to.WrittenOff - p.hold.WrittenOff
	} else if p.hold.State != stockapi.Released {
		correction.WriteOff = max(to.WrittenOff-p.hold.WrittenOff, 0)
	}
	return correction
}
