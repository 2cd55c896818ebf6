package orders

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/salebranch"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// Create writes a batch's orders: unpaid in a saga, and pending, which nobody sees, in a TCC.
func Create(tx *gorm.DB, call salebranch.Call) error {
	err := insert(tx, call)
	if sqldb.IsDuplicate(err) {
		return createRest(tx, call)
	}
	if err != nil {
		return err
	}
	if err := takeLimits(tx, call.Payload); err != nil || call.Pattern == barrier.TCC {
		return err
	}
	return announceNew(tx, call.GID, call.Payload, orderapi.Cause{Actor: orderapi.ActorBuyer})
}

var insertOrders = sqldb.Insert{
	Table:    "orders",
	Columns:  []string{"id", "sale_id", "buyer", "quantity", "unit_price", "currency", "status", "gid", "pay_within"},
	Optional: []string{"variant", "sku", "address_id", "metadata"},
}

func insert(tx *gorm.DB, call salebranch.Call) error {
	var status, gid any = string(orderapi.Unpaid), call.GID
	if call.Pattern == barrier.TCC {
		status = string(orderapi.Pending)
	}
	values := make([]any, 0, insertOrders.Width()*call.Payload.Len())
	for _, lot := range call.Payload {
		// Each conversion to any allocates, so what a lot shares is converted once.
		var sale, price, currency, payWithin any = lot.Terms.Sale, lot.Terms.Price, lot.Terms.Currency, int64(lot.Terms.PayWithin)
		var variant, sku any = lot.Terms.Variant, lot.Terms.SKU
		for _, p := range lot.Purchases {
			var metadata any
			if len(p.Metadata) > 0 {
				metadata = jsonx.Marshal(p.Metadata)
			}
			values = append(values, p.ID, sale, p.Buyer, int64(p.Quantity), price, currency, status, gid, payWithin, variant, sku, p.AddressID, metadata)
		}
	}
	return insertOrders.Exec(tx, values)
}

// createRest handles a batch of which some orders exist. Another gid's order is never overwritten.
func createRest(tx *gorm.DB, call salebranch.Call) error {
	var existing []struct {
		ID  string
		GID string `gorm:"column:gid"`
	}
	if err := ordersBy(tx, "by_id").Select("id, gid").Where("id IN ?", call.Payload.IDs()).Find(&existing).Error; err != nil {
		return fmt.Errorf("find existing orders: %w", err)
	}
	own, duplicates := map[string]bool{}, batch.Refusal{}
	for _, found := range existing {
		if found.GID == call.GID {
			own[found.ID] = true
		} else {
			duplicates[found.ID] = batch.Duplicate
		}
	}
	// With no order found, the batch holds one id twice, and halving it will part the two.
	if len(duplicates) > 0 || len(own) == 0 {
		return duplicates
	}
	call.Payload = call.Payload.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return !own[p.ID] })
	if call.Payload.Len() == 0 {
		return nil
	}
	return Create(tx, call)
}

// Confirm shows a TCC's orders to their buyers.
func Confirm(tx *gorm.DB, call salebranch.Call) error {
	if shown, err := showPending(tx, call); err != nil || shown == 0 {
		return err
	}
	return announceNew(tx, call.GID, call.Payload, orderapi.Cause{Actor: orderapi.ActorBuyer})
}

// showPending starts the time to pay again if the orders have lost more of it than a buyer would miss: a second,
// or a hundredth. Otherwise the deadlines stay, which spares moving each order in the index of deadlines.
func showPending(tx *gorm.DB, call salebranch.Call) (shown int64, err error) {
	negligible := time.Second
	for _, lot := range call.Payload {
		negligible = min(negligible, time.Duration(lot.Terms.PayWithin)*time.Second/100)
	}
	const fresh = "NOW(3) + INTERVAL pay_within SECOND"
	result := writtenBy(tx, call).Where("status = ?", orderapi.Pending).Updates(map[string]any{
		"status": orderapi.Unpaid,
		"pay_by": gorm.Expr("IF(pay_by + INTERVAL ? MICROSECOND < "+fresh+", "+fresh+", pay_by)", negligible.Microseconds()),
	})
	return result.RowsAffected, result.Error
}

// Remove undoes Create. It refuses if an order has been paid or has ended, and behind
// a fence already if a buyer can see one.
func Remove(tx *gorm.DB, call salebranch.Call) error {
	var written []struct {
		Seq    int64
		Status orderapi.Status
	}
	if err := writtenBy(tx, call).Select("seq, status").Clauses(forUpdate).Find(&written).Error; err != nil || len(written) == 0 {
		return err
	}
	seqs := make([]int64, len(written))
	for i, found := range written {
		if found.Status != orderapi.Pending && (call.Fence || found.Status != orderapi.Unpaid) {
			return barrier.ErrIrreversible
		}
		seqs[i] = found.Seq
	}
	if err := events.Retract(tx, call.GID); err != nil {
		return err
	}
	return deleteOrders(tx, seqs)
}

// RefuseIfVisible returns barrier.ErrIrreversible if buyers can see an order that the call's gid wrote.
func (s *Store) RefuseIfVisible(ctx context.Context, call salebranch.Call) error {
	var visible int64
	err := writtenBy(s.db.WithContext(ctx), call).Where("status <> ?", orderapi.Pending).Count(&visible).Error
	if visible > 0 {
		return barrier.ErrIrreversible
	}
	return err
}

// writtenBy finds a gid's orders through the payload's ids, which saves an index on gid.
func writtenBy(db *gorm.DB, call salebranch.Call) *gorm.DB {
	return ordersBy(db, "by_id").Where("id IN ? AND gid = ?", call.Payload.IDs(), call.GID)
}
