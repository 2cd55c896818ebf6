package orderapi

import "seckill/internal/rpc"

// MaxUndelivered bounds the rows of one reply of Due.
const MaxUndelivered = 2000

// Line is the part of an order that the stock database must agree with.
type Line struct {
	ID       string `json:"id"`
	SaleID   string `json:"sale"`
	Variant  string `json:"variant,omitzero"`
	Buyer    string `json:"buyer"`
	Quantity int    `json:"qty"`
	Status   Status `json:"status"`
	// RefundedQuantity is all the units that refunds have given back. Once the order is refunded, it equals Quantity.
	RefundedQuantity int `json:"refunded,omitzero"`
	// WrittenOffQuantity is those of the refunded units that must not go on sale again.
	WrittenOffQuantity int `json:"written_off,omitzero"`
	// ReturnedQuantity grows with each refund that names units, even after the order has been refunded.
	ReturnedQuantity int `json:"returned,omitzero"`
	// WasPaid is set if the order has ever been paid, so that its hold may be sold. That
	// includes a cancelled order if it was free.
	WasPaid bool `json:"was_paid,omitzero"`
	// WriteOff is set if the units that were left when the order was refunded are not restocked.
	WriteOff bool `json:"write_off,omitzero"`
	// Undelivered is set while the hold and the gate may not have heard of the order's latest step.
	Undelivered bool   `json:"undelivered,omitzero"`
	GID         string `json:"gid,omitzero"`
}

// LiveUnits is the units that the order still keeps.
func (l Line) LiveUnits() int {
	if !l.Status.Live() {
		return 0
	}
	return l.Quantity - l.RefundedQuantity
}

// Poll is the relay's request for work.
type Poll struct {
	// PassOver lists sales whose orders cannot be delivered just now, so that they do not fill the reply.
	PassOver []string `json:"pass_over,omitzero"`
	// Unready is set while the caller's /readyz fails. A balancer then sends it no payments, so the call
	// expires no order and does not count as a sign that payments are getting through.
	Unready bool `json:"unready,omitzero"`
}

// The calls of the relay and the audit.
const (
	// Due expires up to MaxUndelivered overdue orders, then returns up to MaxUndelivered undelivered ones. The
	// relay calls it several times a second, so a long gap between calls shows that payments could not be taken.
	Due rpc.Endpoint[Poll, []Line] = "/rpc/outbox/due"
	// Clear removes the mark of each order that still has the status, and the refunded and returned units, that were delivered.
	Clear rpc.Endpoint[[]Line, rpc.None] = "/rpc/outbox/clear"
	// UndeliveredUnits sums, by variant, the units that a sale's undelivered orders have given up. An order
	// that is refunded in parts counts with all its parts, so the sum bounds what the gate has yet to get back.
	UndeliveredUnits rpc.Endpoint[string, map[string]int64] = "/rpc/outbox/units"
	// Lines streams a sale's orders, pending ones too, from one snapshot, by buyer and id in byte order.
	Lines rpc.Stream[string, Line] = "/rpc/orders/lines"
)
