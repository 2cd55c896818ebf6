package orders

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// maxHistoryBytes keeps an order's history within its column. It has room for the last 5,000 changes.
const maxHistoryBytes = 60_000

// account is all that is stored under one order's id. Money can come for an order that does not exist, or not yet.
type account struct {
	id string
	// order is nil if there is none, or if it is pending.
	order    *order
	payments []*payment
	refunds  []*refund

	*change
	unitsBefore int
	// pending is set if the order has been written, but its transaction may still be rolled back.
	pending bool
}

func accountsOf(found []*order) map[string]*account {
	accounts := make(map[string]*account, len(found))
	for _, o := range found {
		if o.Status == orderapi.Pending {
			accounts[o.ID] = &account{id: o.ID, pending: true}
		} else {
			accounts[o.ID] = &account{id: o.ID, order: o}
		}
	}
	return accounts
}

// readMoney gives the accounts their payments and refunds.
func readMoney(db *gorm.DB, accounts map[string]*account, locking ...clause.Expression) error {
	ids := slices.Collect(maps.Keys(accounts))
	payments, err := readPayments(tableBy(db, "payments", "by_order").Where("order_id IN ?", ids).Order("order_id, seq").Clauses(locking...))
	if err != nil {
		return fmt.Errorf("read payments: %w", err)
	}
	refunds, err := readRefunds(tableBy(db, "refunds", "by_order").Where("order_id IN ?", ids).Order("order_id, seq"))
	if err != nil {
		return fmt.Errorf("read refunds: %w", err)
	}
	for _, p := range payments {
		accounts[p.OrderID].payments = append(accounts[p.OrderID].payments, p)
	}
	for _, r := range refunds {
		accounts[r.orderID].refunds = append(accounts[r.orderID].refunds, r)
	}
	return nil
}

// join makes the account part of a change.
func (a *account) join(c *change) {
	a.change, c.accounts = c, append(c.accounts, a)
	if a.order != nil {
		watch(a.order)
		a.unitsBefore = a.order.liveUnits()
	}
	for _, p := range a.payments {
		watch(p)
	}
	for _, r := range a.refunds {
		watch(r)
	}
	a.catchUp()
}

// catchUp applies the payments that were waiting for the order, and the refunds that were waiting
// for a payment. It runs before every other step, so an order cannot expire with its payment waiting.
func (a *account) catchUp() {
	for _, p := range a.payments {
		if p.Status == orderapi.PaymentWaiting && a.order != nil {
			a.judge(p)
		}
	}
	a.announce(a.applyWaitingRefunds())
}

// shownTo returns the order as it stands. A buyer sees only their own, and without its payments and refunds.
func (a *account) shownTo(buyer string) (orderapi.Order, error) {
	switch {
	case a == nil || a.order == nil || buyer != "" && a.order.Buyer != buyer:
		return orderapi.Order{}, errNoOrder
	case buyer != "":
		return a.order.Order, nil
	}
	return a.whole(), nil
}

func (a *account) whole() orderapi.Order {
	whole := orderapi.Order{ID: a.id}
	if a.order != nil {
		whole = a.order.Order
	}
	whole.Payments, whole.Refunds = make([]orderapi.Payment, 0, len(a.payments)), make([]orderapi.RefundRecord, 0, len(a.refunds))
	for _, p := range a.payments[:min(len(a.payments), page.MaxLimit)] {
		whole.Payments = append(whole.Payments, p.Payment)
	}
	for _, r := range a.refunds {
		whole.Refunds = append(whole.Refunds, r.RefundRecord)
	}
	return whole
}

func (a *account) recordOrder(kind orderapi.EventType, cause orderapi.Cause) {
	a.record(kind, cause, stateOf(a.order.Order))
}

// record adds an event, and notes in the order's history where to find it.
func (a *account) record(kind orderapi.EventType, cause orderapi.Cause, state any) {
	entry := events.Entry{Type: kind, Cause: cause, Member: events.Member{Subject: a.id, State: jsonx.Marshal(state)}}
	if o := a.order; o != nil {
		entry.Sale = o.SaleID
		if !strings.HasSuffix(o.history, " "+a.origin) {
			o.history = o.history[max(len(o.history)-maxHistoryBytes, 0):] + " " + a.origin
		}
	}
	a.events = append(a.events, entry)
}
