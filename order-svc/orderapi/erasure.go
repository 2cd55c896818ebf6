package orderapi

import "seckill/internal/rpc"

// Erasure is the replacing of a buyer's id with a pseudonym.
type Erasure struct {
	Buyer     string `json:"buyer"`
	Pseudonym string `json:"pseudonym"`
}

// ErasureRequest asks for a buyer to be erased.
type ErasureRequest struct {
	Buyer string `json:"buyer"`
	// HasQueued is set if the buyer has a purchase in the queue, which the order database cannot see.
	HasQueued bool  `json:"has_queued,omitzero"`
	Cause     Cause `json:"cause,omitzero"`
}

// Renaming gives some of a buyer's orders in one sale to their pseudonym.
type Renaming struct {
	Erasure
	Sale string   `json:"sale"`
	IDs  []string `json:"ids"`
}

// The calls that erase a buyer. Each can be repeated.
const (
	// BeginErasure stores a random pseudonym, or returns the one of the erasure that is under way.
	// A new one is a conflict while the buyer has a queued purchase or an unpaid order.
	BeginErasure rpc.Endpoint[ErasureRequest, Erasure] = "/rpc/erasures/begin"
	ListErasures rpc.Endpoint[rpc.None, []Erasure]     = "/rpc/erasures/list"
	// IsAtRest reports whether all of a buyer's orders are paid or ended, and have been relayed.
	IsAtRest rpc.Endpoint[string, bool] = "/rpc/erasures/at-rest"
	// RenameOrders also drops the orders' addresses and metadata.
	RenameOrders rpc.Endpoint[Renaming, rpc.None] = "/rpc/erasures/rename"
	// EndErasure forgets the erasure. It reports false while an order from before its start still has the buyer's id.
	EndErasure rpc.Endpoint[Erasure, bool] = "/rpc/erasures/end"
)
