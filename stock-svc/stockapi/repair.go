package stockapi

import (
	"seckill/internal/batch"
	"seckill/internal/rpc"
)

// Correction replaces a hold, if it is still From. A From or To without a State stands for no row.
type Correction struct {
	Key  Key  `json:"key"`
	From Hold `json:"from,omitzero"`
	To   Hold `json:"to,omitzero"`
	// WriteOff is how many units leave the sale's total with it. Below zero, units that were written off come back.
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

// FindPurchase returns a batch of the one purchase whose hold has a sale and an id, whoever its buyer is.
// It reads through the sale's holds, so it is for an operator's requests only.
const FindPurchase rpc.Endpoint[Key, batch.Batch] = "/rpc/holds/find-purchase"
