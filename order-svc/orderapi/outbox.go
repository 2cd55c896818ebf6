package orderapi

import "seckill/internal/rpc"

// MaxOwed bounds the rows of one reply of Due.
const MaxOwed = 2000

// Line is the part of an order that the stock database must agree with.
type Line struct {
	ID       string `json:"id"`
	SaleID   string `json:"sale"`
	Buyer    string `json:"buyer"`
	Quantity int    `json:"qty"`
	Status   Status `json:"status"`
	// WriteOff is set on a refund without restock.
	WriteOff bool `json:"write_off,omitzero"`
	// Owed is set while the hold and the gate may not have heard of Status.
	Owed bool   `json:"owed,omitzero"`
	GID  string `json:"gid,omitzero" gorm:"column:gid"`
}

// The calls of the relay and the audit.
const (
	// Due expires up to MaxOwed overdue orders, then returns up to MaxOwed owed ones. The relay calls it
	// several times a second, so a long gap between calls shows that payments could not be taken.
	Due rpc.Endpoint[rpc.None, []Line] = "/rpc/outbox/due"
	// Clear removes the owed mark of each order that is still in the status that was delivered.
	Clear rpc.Endpoint[[]Line, rpc.None] = "/rpc/outbox/clear"
	// Lines streams a sale's orders, pending ones too, from one snapshot, by buyer and id in byte order.
	Lines rpc.Stream[string, Line] = "/rpc/orders/lines"
)
