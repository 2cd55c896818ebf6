package orderapi

import (
	"seckill/internal/batch"
	"seckill/internal/rpc"
)

// Count is what the order database counts against a buyer's limit.
type Count struct {
	Buyer   string `json:"buyer"`
	Counted int    `json:"counted"`
	// Ordered is the units in the buyer's live orders. Counts leaves it out.
	Ordered int `json:"ordered,omitzero"`
}

// Buyers names some buyers of a sale, with the highest limit that the sale has had.
type Buyers struct {
	Sale   string   `json:"sale"`
	Limit  int      `json:"limit"`
	Buyers []string `json:"buyers"`
}

// Restoring asks for the orders of a committed transaction to be written again. They are of one sale.
type Restoring struct {
	GID   string      `json:"gid"`
	Batch batch.Batch `json:"batch"`
	// Limit is the highest limit that the sale has had, if that is above the batch's own.
	Limit int `json:"limit,omitzero"`
	// Sold lists the purchases whose holds are sold. Their orders get no deadline.
	Sold []string `json:"sold"`
}

// The calls of the audit and the repair.
const (
	// FindLines returns the orders with the ids, pending ones too.
	FindLines rpc.Endpoint[[]string, []Line] = "/rpc/orders/find-lines"
	// Counts streams a sale's counts, by buyer in byte order.
	Counts rpc.Stream[string, Count] = "/rpc/limits/counts"
	// CheckCounts sets the buyers' counts beside their orders, as of one moment.
	CheckCounts rpc.Endpoint[Buyers, map[string]Count] = "/rpc/limits/check"
	// Recount sets the buyers' counts to the units in their orders, or to the limit if that is lower.
	Recount rpc.Endpoint[Buyers, rpc.None] = "/rpc/limits/recount"
	// Restore passes over an order that exists, or that would take its buyer past the limit.
	Restore rpc.Endpoint[Restoring, rpc.None] = "/rpc/orders/restore"
	// DropPending deletes those of the orders that are still pending under the same gid.
	DropPending rpc.Endpoint[[]Line, rpc.None] = "/rpc/orders/drop-pending"
	// LiftDeadlines keeps unpaid orders from expiring.
	LiftDeadlines rpc.Endpoint[[]string, rpc.None] = "/rpc/orders/lift-deadlines"
)
