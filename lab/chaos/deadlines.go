package chaos

import (
	"sync"
	"time"

	"seckill/order-svc/orderapi"
)

// deadlines follows each order's pay_by through the feed. An outage earns an order a later deadline, and the
// order's row has only the last one, so the rows alone cannot say how many order.extended there must have been.
type deadlines struct {
	mu      sync.Mutex
	byOrder map[string]deadline
}

type deadline struct {
	payBy time.Time
	moves int
}

// follow takes the first deadline that it hears of. After that, only an extension to a later time is a move.
func (d *deadlines) follow(order string, happened orderapi.EventType, payBy time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch last, known := d.byOrder[order]; {
	case !known:
		d.byOrder[order] = deadline{payBy: payBy}
	case happened == orderapi.EventOrderExtended && payBy.After(last.payBy):
		d.byOrder[order] = deadline{payBy, last.moves + 1}
	}
}

// movesTo is how often the order's deadline has moved, given where its row says that it stands.
func (d *deadlines) movesTo(order string, stored time.Time) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	last, known := d.byOrder[order]
	if known && !last.payBy.Equal(stored) {
		return last.moves + 1
	}
	return last.moves
}
