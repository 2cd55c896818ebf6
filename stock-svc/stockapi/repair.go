package stockapi

import "seckill/internal/rpc"

// Correction replaces a hold, if it is still From. A From or To without a State stands for no row.
type Correction struct {
	Key  Key  `json:"key"`
	From Hold `json:"from,omitzero"`
	To   Hold `json:"to,omitzero"`
	// WriteOff is how many units leave the sale's total with it.
	WriteOff int `json:"write_off,omitzero"`
}

// Takes is the number of units that the correction takes from the sale; below zero, it gives some back.
func (c Correction) Takes() int64 { return c.To.LiveUnits() - c.From.LiveUnits() }

// Mending asks for a sale's holds to be corrected, in order, and its available units counted again.
type Mending struct {
	Sale        string       `json:"sale"`
	Corrections []Correction `json:"corrections"`
	By          Author       `json:"by,omitzero"`
}

// Mend passes over a correction whose hold has changed, or whose units are not there.
const Mend rpc.Endpoint[Mending, Sale] = "/rpc/holds/mend"

// Buyers names some buyers of a sale.
type Buyers struct {
	Sale   string   `json:"sale"`
	Buyers []string `json:"buyers"`
}

// LiveUnits sums the live holds of each of the buyers who has any.
const LiveUnits rpc.Endpoint[Buyers, map[string]int] = "/rpc/holds/live-units"
