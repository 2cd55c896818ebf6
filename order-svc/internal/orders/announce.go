package orders

import (
	"fmt"
	"time"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/salebranch"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// announceNew runs when a batch's orders become visible, after which nothing rolls them back. It appends their
// events, which take one row for each sale and hold only ids. It also marks the free orders as paid.
func announceNew(tx *gorm.DB, gid string, purchases batch.Batch, cause orderapi.Cause) error {
	ids := purchases.IDs()
	if len(ids) == 0 {
		return nil
	}
	// The events take the time at which the window to pay opened, so that a reader can work out the first deadline.
	var times []time.Time
	err := ordersBy(tx, "by_id").Where("id = ?", ids[0]).Pluck("pay_by - INTERVAL pay_within SECOND", &times).Error
	if err != nil {
		return fmt.Errorf("read the time of new orders: %w", err)
	}
	at := append(times, time.Now())[0]
	entries, free := make([]events.Entry, 0, len(ids)), []string(nil)
	for lot, p := range purchases.All() {
		entry := events.Entry{Type: orderapi.EventOrderCreated, Sale: lot.Terms.Sale, Cause: cause, Member: events.Member{Subject: p.ID}}
		entries = append(entries, entry)
		if lot.Terms.Price == 0 {
			payBy := at.Add(time.Duration(lot.Terms.PayWithin) * time.Second)
			entry.Type, entry.Cause = orderapi.EventOrderPaid, orderapi.Cause{}
			entry.State = jsonx.Marshal(stateOf(orderapi.Order{Status: orderapi.Paid, PayBy: payBy, PaidAt: &at}))
			entries, free = append(entries, entry), append(free, p.ID)
		}
	}
	if err := payFree(tx, free); err != nil {
		return err
	}
	return events.Append(tx, gid, at, entries)
}

func payFree(tx *gorm.DB, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return ordersBy(tx, "by_id").Where("id IN ? AND status = ? AND unit_price = 0", ids, orderapi.Unpaid).
		Updates(map[string]any{"status": orderapi.Paid, "paid_at": gorm.Expr("pay_by - INTERVAL pay_within SECOND"), "owed": true}).Error
}

// announceRestored is announceNew for those of a repair's orders that the log does not know.
// An order that its payment has already taken further is left out: the log has that payment's event.
func announceRestored(tx *gorm.DB, call salebranch.Call) error {
	var unpaid []string
	if err := writtenBy(tx, call).Where("status = ? AND history IS NULL AND YEAR(pay_by) < 9999", orderapi.Unpaid).Pluck("id", &unpaid).Error; err != nil {
		return err
	}
	known, err := events.OfOrigin(tx, call.GID)
	if err != nil {
		return err
	}
	isNew := map[string]bool{}
	for _, id := range unpaid {
		isNew[id] = true
	}
	for _, event := range known {
		delete(isNew, event.Subject)
	}
	restored := call.Payload.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return isNew[p.ID] })
	if err := announceNew(tx, call.GID, restored, orderapi.Cause{Actor: orderapi.ActorSystem, Reason: "restored by a repair"}); err != nil {
		return err
	}
	return payFree(tx, unpaid)
}
