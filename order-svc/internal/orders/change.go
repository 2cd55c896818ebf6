package orders

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// change is one transaction on some accounts.
type change struct {
	tx *gorm.DB
	// Deadlines go by the database's clock, which every instance shares.
	now    time.Time
	origin string

	accounts []*account
	events   []events.Entry
	takings  map[string]orderapi.Takings
	// paymentOwners and refundOwners map the references that requests name to the ids of their orders.
	paymentOwners, refundOwners map[string]string
}

// change runs decide in a transaction, and saves what it has done to the accounts that it opened.
func (s *Store) change(ctx context.Context, decide func(*change) error) error {
	return sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		c := &change{tx: tx, origin: events.NewOrigin(), takings: map[string]orderapi.Takings{}}
		if err := decide(c); err != nil {
			return err
		}
		return c.save()
	})
}

// open locks the orders with the ids, and returns their accounts by id. With skipLocked,
// an order that another transaction is changing gets none.
func (c *change) open(ids []string, locking clause.Locking) (map[string]*account, error) {
	found, now, err := readOrders(ordersBy(c.tx, "by_id").Where("id IN ?", ids).Clauses(locking))
	if err != nil {
		return nil, fmt.Errorf("lock orders: %w", err)
	}
	c.now = now
	accounts := accountsOf(found)
	if err := c.addMissing(accounts, ids); err != nil || len(accounts) == 0 {
		return nil, err
	}
	// An account without an order has only its payments to lock.
	if err := readMoney(c.tx, accounts, forUpdate); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if a := accounts[id]; a != nil && a.change == nil {
			a.join(c)
		}
	}
	return accounts, nil
}

// addMissing adds an account for each id that has no order. It tells those from the orders that were skipped.
func (c *change) addMissing(accounts map[string]*account, ids []string) error {
	missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return accounts[id] != nil })
	if len(missing) == 0 {
		return nil
	}
	var skipped []string
	if err := ordersBy(c.tx, "by_id").Where("id IN ?", missing).Pluck("id", &skipped).Error; err != nil {
		return fmt.Errorf("find locked orders: %w", err)
	}
	for _, id := range missing {
		accounts[id] = &account{id: id}
	}
	for _, id := range skipped {
		delete(accounts, id)
	}
	return c.tx.Raw("SELECT NOW(3)").Row().Scan(&c.now)
}

func (c *change) save() error {
	var orders, payments, refunds []row
	var freed []stored
	for _, a := range c.accounts {
		if o := a.order; o != nil {
			orders = append(orders, o)
			if units := a.unitsBefore - o.liveUnits(); units > 0 {
				freed = append(freed, stored{o.seq, []any{units}})
			}
		}
		for _, p := range a.payments {
			payments = append(payments, p)
		}
		for _, r := range a.refunds {
			refunds = append(refunds, r)
		}
	}
	for _, write := range []func() error{
		func() error { return paymentTable.save(c.tx, payments) },
		func() error { return refundTable.save(c.tx, refunds) },
		func() error { return orderTable.save(c.tx, orders) },
		func() error { return freeUnits(c.tx, freed) },
		func() error { return events.Append(c.tx, c.origin, c.now, c.events) },
	} {
		if err := write(); err != nil {
			return err
		}
	}
	return c.saveTakings()
}

// saveTakings comes last, so that two changes which have drawn the same slot wait for each other only briefly.
func (c *change) saveTakings() error {
	const slots = 64
	slot := rand.N(slots) //nolint:gosec // any slot will do
	var values []any
	for _, sale := range slices.Sorted(maps.Keys(c.takings)) {
		values = append(values, sale, slot, c.takings[sale].PaidAmount, c.takings[sale].RefundedAmount)
	}
	return sqldb.Insert{
		Table: "takings", Columns: []string{"sale_id", "slot", "paid_amount", "refunded_amount"},
		OnDuplicate: "paid_amount = paid_amount + VALUES(paid_amount), refunded_amount = refunded_amount + VALUES(refunded_amount)",
	}.Exec(c.tx, values)
}

func (c *change) addTakings(sale string, paid, refunded int64) {
	sums := c.takings[sale]
	c.takings[sale] = orderapi.Takings{PaidAmount: sums.PaidAmount + paid, RefundedAmount: sums.RefundedAmount + refunded}
}
