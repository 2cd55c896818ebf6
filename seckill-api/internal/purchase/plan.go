// Package purchase is the global transaction that turns a batch of purchases into holds and orders.
package purchase

import (
	"maps"
	"slices"
	"strings"

	"seckill/internal/batch"
	"seckill/orchestrator/flow"
)

// The names of the steps that every transaction has.
const (
	Stock  = "stock"
	Orders = "orders"
)

// An operator may call a branch "stock", so the names of added branches have a prefix.
const addedPrefix = "branch "

// plan is the whole transaction. Orders come last because buyers can see them: a refusal by any
// other step then leaves nothing visible to take back.
//
//	stock: hold ──▶ each added branch ──▶ orders: create
//	      undo in reverse ◀──┴─────────────────┘ refused
func (t *Transactions) plan(purchases batch.Batch) flow.Plan {
	steps := []flow.Step{t.stock.With(purchases)}
	for _, key := range slices.Sorted(maps.Keys(t.config.Added)) {
		users := purchases.Filter(func(lot *batch.Lot, purchase *batch.Purchase) bool { return uses(lot, purchase, key) })
		if len(users) > 0 {
			steps = append(steps, flow.Branch[batch.Batch]{Name: AddedStep(key), URL: t.config.Added[key]}.With(users))
		}
	}
	steps = append(steps, t.orders.With(purchases))
	if purchases[0].Terms.Mode == batch.TCC {
		return flow.TCC(steps...)
	}
	return flow.Saga(steps...)
}

// uses reports whether a purchase goes to an added branch: because its buyer asks for it, or its sale requires it.
func uses(lot *batch.Lot, purchase *batch.Purchase, key string) bool {
	_, asked := purchase.Metadata[key]
	return asked || slices.Contains(lot.Terms.Branches, key)
}

// Added lists the keys of the added branches that a purchase goes to, in their order.
func (t *Transactions) Added(lot *batch.Lot, purchase *batch.Purchase) (keys []string) {
	for key := range t.config.Added {
		if uses(lot, purchase, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// AddedStep is the name of an added branch's step.
func AddedStep(key string) string { return addedPrefix + key }

// AddedKey is the reverse of AddedStep. It reports false for Stock and Orders.
func AddedKey(step string) (key string, added bool) { return strings.CutPrefix(step, addedPrefix) }

// SkipAdded is the amendment that leaves only the stock and the orders.
func SkipAdded(step *flow.Step) {
	if _, added := AddedKey(step.Name); added {
		flow.Skip(step.Name)(step)
	}
}
