package audit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"

	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

// cursor is a stream that can be looked into before its row is taken.
type cursor[Row any] struct {
	next func() (Row, error, bool)
	stop func()
	row  Row
	more bool
	err  error
}

func open[Row any](rows iter.Seq2[Row, error]) *cursor[Row] {
	c := &cursor[Row]{}
	c.next, c.stop = iter.Pull2(rows)
	c.take()
	return c
}

func (c *cursor[Row]) take() Row {
	row := c.row
	c.row, c.err, c.more = c.next()
	c.more = c.more && c.err == nil
	return row
}

// join walks a sale's holds, orders and counts side by side. All three come by buyer, and then by id.
type join struct {
	holds  *cursor[stockapi.SnapshotRow]
	counts *cursor[orderapi.Count]
	orders *cursor[orderapi.Line]
}

func (j join) err() error { return cmp.Or(j.holds.err, j.counts.err, j.orders.err) }

func (j join) nextBuyer() (buyer string, found bool) {
	consider := func(more bool, other string) {
		if more && (!found || other < buyer) {
			buyer, found = other, true
		}
	}
	consider(j.holds.more, j.holds.row.Hold.Buyer)
	consider(j.counts.more, j.counts.row.Buyer)
	consider(j.orders.more, j.orders.row.Buyer)
	return buyer, found && j.err() == nil
}

func (j join) nextPair(buyer string) (p pair, found bool) {
	hasHold, hasOrder := j.holds.more && j.holds.row.Hold.Buyer == buyer, j.orders.more && j.orders.row.Buyer == buyer
	if hasHold && hasOrder {
		first := strings.Compare(j.holds.row.Hold.ID, j.orders.row.ID)
		hasHold, hasOrder = first <= 0, first >= 0
	}
	if hasHold {
		p.hold = j.holds.take().Hold
		p.key = p.hold.Key
	}
	if hasOrder {
		p.order = j.orders.take()
		p.key = stockapi.Key{SaleID: p.order.SaleID, Buyer: buyer, ID: p.order.ID}
	}
	return p, hasHold || hasOrder
}

// scan reads the whole sale once, and keeps only the sums and the suspects.
func (in *inspection) scan(ctx context.Context) error {
	if err := in.scans.Acquire(ctx, 1); err != nil {
		return err
	}
	defer in.scans.Release(1)
	j := join{holds: open(stockapi.Snapshot.Call(ctx, in.Stock, stockapi.SnapshotQuery{Sale: in.sale.ID}))}
	defer j.holds.stop()
	if j.holds.row.Sale == nil {
		return cmp.Or(j.holds.err, errors.New("the snapshot has no sale"))
	}
	in.sale = *j.holds.take().Sale
	j.counts = open(orderapi.Counts.Call(ctx, in.Orders, in.sale.ID))
	defer j.counts.stop()
	j.orders = open(orderapi.Lines.Call(ctx, in.Orders, in.sale.ID)) // last: it is sorted before its first row comes
	defer j.orders.stop()
	for buyer, found := j.nextBuyer(); found; buyer, found = j.nextBuyer() {
		in.scanBuyer(j, buyer)
	}
	return j.err()
}

func (in *inspection) scanBuyer(j join, buyer string) {
	var count orderapi.Count
	if j.counts.more && j.counts.row.Buyer == buyer {
		count = j.counts.take()
	}
	var liveOrders []string
	for p, found := j.nextPair(buyer); found; p, found = j.nextPair(buyer) {
		in.note(p)
		in.liveUnits[p.hold.Variant] += p.hold.LiveUnits()
		if p.order.Status.Live() {
			count.Ordered += p.order.LiveUnits()
			liveOrders = appendNamed(liveOrders, p.key.ID)
		}
	}
	if (count.Counted != count.Ordered || count.Ordered > in.sale.HighestLimit()) && in.hasRoom(len(in.suspectBuyers)) {
		in.suspectBuyers[buyer] = liveOrders
	}
}

func (in *inspection) note(p pair) {
	if p.hold.State != "" {
		in.holdUnits[string(p.hold.State)] += int64(p.hold.Quantity)
	}
	if p.order.Status != "" {
		in.orderUnits[string(p.order.Status)] += int64(p.order.Quantity)
	}
	in.moving = in.moving || p.order.Undelivered
	if !p.agrees() && in.hasRoom(len(in.suspects)) {
		in.suspects = append(in.suspects, suspect{pair: p})
	}
}

func (in *inspection) hasRoom(suspects int) bool {
	if suspects >= maxSuspects {
		in.unexamined++
	}
	return suspects < maxSuspects
}
