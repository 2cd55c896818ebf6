package stockapi

import "seckill/internal/rpc"

// Correction replaces a hold, if it is still From. A From or To without a State stands for no row.
type Correction struct {
	Key  Key  `json:"key"`
	From Hold `json:"from,omitzero"`
	To   Hold `json:"to,omitzero"`
	// WriteOff takes To's units out of the sale's total.
	WriteOff bool `json:"write_off,omitzero"`
}

// Takes is the number of units that the correction takes from the sale; below zero, it gives some back.
func (c Correction) Takes() int64 { return c.To.LiveUnits() - c.From.LiveUnits() }

// LiveUnits is the number of units that the hold keeps.
func (h Hold) LiveUnits() int64 {
	if h.State.Live() {
		return int64(h.Quantity)
	}
	return 0
}

// Mending asks for a sale's holds to be corrected, in order, and its available units counted again.
type Mending struct {
	Sale        string       `json:"sale"`
	Corrections []Correction `json:"corrections"`
}

// Mended is the reply to Mend.
type Mended struct {
	Sale Sale `json:"sale"`
	// Returned names the holds that have stopped being live.
	Returned []Key `json:"returned"`
}

// Buyers names some buyers of a sale.
type Buyers struct {
	Sale   string   `json:"sale"`
	Buyers []string `json:"buyers"`
}

// The calls of the audit and the repair.
const (
	// LiveUnits sums the live holds of each of the buyers who has any.
	LiveUnits rpc.Endpoint[Buyers, map[string]int] = "/rpc/holds/live-units"
	// Mend passes over a correction whose hold has changed, or whose units are not there.
	Mend rpc.Endpoint[Mending, Mended] = "/rpc/holds/mend"
)
