package stockapi

import (
	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/internal/rpc"
)

// State is where a hold stands. It only moves forward, and may skip steps.
type State string

// The states. Frozen, held and sold holds are live: their units are not available.
const (
	Frozen   State = "frozen"
	Held     State = "held"
	Sold     State = "sold"
	Released State = "released"
	// Failed records a purchase that was refused, so that nothing can revive it.
	Failed State = "failed"
)

// Live reports whether a hold in this state keeps its units.
func (s State) Live() bool { return s == Frozen || s == Held || s == Sold }

// Key names a purchase in the stock database.
type Key struct {
	SaleID string `json:"sale"`
	Buyer  string `json:"buyer"`
	ID     string `json:"id"`
}

// Keys names the purchases of a batch.
func Keys(purchases batch.Batch) []Key {
	keys := make([]Key, 0, purchases.Len())
	for lot, purchase := range purchases.All() {
		keys = append(keys, Key{SaleID: lot.Terms.Sale, Buyer: purchase.Buyer, ID: purchase.ID})
	}
	return keys
}

// Hold is a row of the holds table: the stock database's record of one purchase.
type Hold struct {
	Key
	Variant  string `json:"variant,omitzero"`
	Quantity int    `json:"qty"`
	State    State  `json:"state"`
	Reason   string `json:"reason,omitzero"`
	Hash     string `json:"hash,omitzero"`
	GID      string `json:"gid" gorm:"column:gid"`
	// At is when the purchase was admitted, in Unix milliseconds.
	At int64 `json:"at"`
	// Refunded counts the units that a sold hold has given up. WrittenOff counts those, refunded or
	// released, that left the sale's total instead of going on sale again.
	Refunded   int `json:"refunded,omitzero"`
	WrittenOff int `json:"written_off,omitzero"`
	// Returned is that of the latest movement.
	Returned int `json:"returned,omitzero"`
}

// LiveUnits is the number of units that the hold keeps.
func (h Hold) LiveUnits() int64 {
	if h.State.Live() {
		return int64(h.Quantity - h.Refunded)
	}
	return 0
}

// Failure records that a transaction's purchases were refused.
type Failure struct {
	GID     string        `json:"gid"`
	Batch   batch.Batch   `json:"batch"`
	Reasons batch.Refusal `json:"reasons"`
}

// Movement brings a hold in line with its order. Its figures are totals, so it can be repeated or come late.
type Movement struct {
	Key
	// To is Sold or Released.
	To State `json:"to"`
	// Unpaid is set if the order ended without a payment. A sold hold is then left alone, since
	// it can only mean that the order database has lost that payment.
	Unpaid     bool `json:"unpaid,omitzero"`
	Refunded   int  `json:"refunded,omitzero"`
	WrittenOff int  `json:"written_off,omitzero"`
	// Returned grows with each refund that names units. Such a refund can change WrittenOff in either
	// direction after the hold has been released, and Returned then tells which movement is the later one.
	Returned int `json:"returned,omitzero"`
}

// GivesUnits reports whether the movement can make the hold give up any units.
func (m Movement) GivesUnits() bool { return m.To == Released || m.Refunded > 0 }

// BuyerQuery asks for one buyer's holds in a sale, newest first.
type BuyerQuery struct {
	Sale  string       `json:"sale"`
	Buyer string       `json:"buyer"`
	Page  page.Request `json:"page"`
}

// Position is a place in a list of purchases. It serves as the cursor.
type Position struct {
	At int64  `json:"at"`
	ID string `json:"id"`
}

// SnapshotQuery asks for a sale and all its holds as of one moment.
type SnapshotQuery struct {
	Sale string `json:"sale"`
	// Epoch, if above the sale's, is stored first, so that no earlier purchase can land after the snapshot.
	Epoch int64 `json:"epoch,omitzero"`
}

// SnapshotRow is the sale in a snapshot's first row, and then a hold, by buyer and id in byte order.
type SnapshotRow struct {
	Sale *Sale `json:"sale,omitzero"`
	Hold Hold  `json:"hold,omitzero"`
}

// The calls about holds.
const (
	// FindHolds returns those of the purchases that have a row.
	FindHolds rpc.Endpoint[[]Key, []Hold] = "/rpc/holds/find"
	// BuyerHolds returns up to one more row than the page's size, for page.Of.
	BuyerHolds rpc.Endpoint[BuyerQuery, []Hold] = "/rpc/holds/of-buyer"
	// CountOrdered counts a sale's purchases that have become orders, as a rebuilt gate would. It reads all the sale's holds.
	CountOrdered rpc.Endpoint[string, int64] = "/rpc/holds/count-ordered"
	// Fail writes a failed row for each purchase that has no row yet.
	Fail rpc.Endpoint[Failure, rpc.None] = "/rpc/holds/fail"
	// Move applies the movements that have not been applied, and returns the sales of those that give units.
	Move     rpc.Endpoint[[]Movement, []Sale]       = "/rpc/holds/move"
	Snapshot rpc.Stream[SnapshotQuery, SnapshotRow] = "/rpc/holds/snapshot"
)
