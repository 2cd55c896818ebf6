package audit

import (
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

// pair is a purchase in both databases. A hold or order that is missing is the zero value.
type pair struct {
	key   stockapi.Key
	hold  stockapi.Hold
	order orderapi.Line
}

// holdFor is the state that the hold of a visible order comes to rest in.
var holdFor = map[orderapi.Status]stockapi.State{
	orderapi.Unpaid: stockapi.Held, orderapi.Paid: stockapi.Sold,
	orderapi.Cancelled: stockapi.Released, orderapi.Expired: stockapi.Released, orderapi.Refunded: stockapi.Released,
}

func (p pair) visible() bool { return p.order.Status != "" && p.order.Status != orderapi.Pending }

func (p pair) sameGoods() bool {
	return p.hold.Quantity == p.order.Quantity && p.hold.Variant == p.order.Variant
}

// agrees reports whether the pair is at rest, or needs only the relay to get there.
func (p pair) agrees() bool {
	if !p.visible() {
		return p.order.Status == "" && !p.hold.State.Live()
	}
	atRest := p.hold.State == holdFor[p.order.Status] && p.hold.LiveUnits() == int64(p.order.LiveUnits()) && !p.lacksLateReturn()
	return p.sameGoods() && (atRest || p.order.Undelivered && (p.hold.State.Live() || p.lacksLateReturn()))
}

// lacksLateReturn reports whether units came back after the hold was released, and the hold has not heard of them.
func (p pair) lacksLateReturn() bool {
	return p.order.Status == orderapi.Refunded && p.hold.State == stockapi.Released && p.hold.Returned < p.order.ReturnedQuantity
}

// halfDone returns the gid of a transaction that would explain the pair if it were still running, or "".
func (p pair) halfDone() string {
	switch {
	case p.order.Status == orderapi.Pending:
		return p.order.GID
	case p.order.Status == "" || p.hold.State == stockapi.Frozen && p.order.Status == orderapi.Unpaid:
		return p.hold.GID
	}
	return ""
}

// fate is what became of the transaction that left a pair half done.
type fate int

const (
	// unknown: DTM has no such transaction, or the purchase is not in it.
	unknown fate = iota
	// forgotten: DTM has no such transaction, and would have purged it by now.
	forgotten
	// settling: an open batch has the transaction, so a settler or a repair will see it through.
	settling
	running
	committed
	rolledBack
	stopped
)

// suspect is a pair that does not agree.
type suspect struct {
	pair
	fate fate
}

// diagnose names the damage of a suspect that nothing is working on.
func (s suspect) diagnose() *diagnosis {
	sold, inDTM := s.hold.State == stockapi.Sold, s.fate == committed || s.fate == rolledBack || s.fate == stopped
	switch {
	case sold && !s.visible() && inDTM:
		return lostOrder
	case sold && !s.visible():
		return lostPaidOrder
	case s.fate == stopped:
		return stoppedHalfway
	case s.fate == rolledBack:
		return notUndone
	case s.visible():
		return s.diagnoseHold()
	case s.fate == committed:
		return lostOrder
	case s.fate == forgotten && s.order.Status == "" && s.hold.State == stockapi.Held:
		return lostOldOrder
	}
	return strayHold
}

// diagnoseHold is for a visible order, which the buyer has seen and so is taken to be right.
func (p pair) diagnoseHold() *diagnosis {
	sold := p.hold.State == stockapi.Sold
	switch {
	case p.hold.State == "" || p.hold.State == stockapi.Failed || p.hold.State == stockapi.Released && p.order.Status.Live():
		return missingHold
	case sold && p.order.Status == orderapi.Unpaid:
		return lostPayment
	case sold && p.order.Status != orderapi.Refunded && (p.order.Status != orderapi.Paid || p.hold.Quantity > p.order.Quantity):
		return soldTooMuch
	case !p.sameGoods():
		return wrongSize
	}
	return holdBehind
}
