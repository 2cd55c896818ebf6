package relay

import (
	"cmp"
	"context"
	"errors"

	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/saleview"
	"seckill/stock-svc/stockapi"
)

var eventTypes = map[stockapi.ChangeKind]orderapi.EventType{
	stockapi.SaleCreated: orderapi.EventSaleCreated, stockapi.SaleDeleted: orderapi.EventSaleDeleted, stockapi.SaleDrawn: orderapi.EventSaleDrawn,
}

// DeliverSale gives the gate a sale's terms, and has the stock database note that. The event log hears a moment later.
func (r *Relay) DeliverSale(ctx context.Context, sale stockapi.Sale) error {
	defer wake(r.wakeSales)
	return r.deliverTerms(ctx, sale)
}

// SaleChanged has the relay look for undelivered changes of sales now.
func (r *Relay) SaleChanged() { wake(r.wakeSales) }

func (r *Relay) deliverTerms(ctx context.Context, sale stockapi.Sale) error {
	at, err := r.update(ctx, sale, nil)
	if err != nil {
		return err
	}
	_, err = stockapi.ClearSale.Call(ctx, r.databases.Stock, stockapi.Delivery{Sale: sale.ID, Version: sale.Version, At: at.UnixMilli()})
	return err
}

func (r *Relay) relaySales(ctx context.Context) error {
	due, err := stockapi.ListUndelivered.Call(ctx, r.databases.Stock, r.passedOver())
	for _, sale := range due.Sales {
		err = cmp.Or(r.deliverTerms(ctx, sale), err)
	}
	return errors.Join(err, r.logChanges(ctx, due.Changes))
}

// logChanges stops at the first change that the log does not take, so that each sale's events stay in order.
func (r *Relay) logChanges(ctx context.Context, changes []stockapi.Change) (err error) {
	var logged []int64
	for _, change := range changes {
		_, err = orderapi.RecordSaleEvent.Call(ctx, r.databases.Orders, orderapi.SaleEvent{
			Sale: change.Sale.ID, Version: change.Sale.Version, Type: cmp.Or(eventTypes[change.Kind], orderapi.EventSaleChanged),
			Cause: orderapi.Cause(change.By), Data: jsonx.Marshal(saleview.Of(change.Sale, change.At)),
		})
		if err != nil {
			break
		}
		logged = append(logged, change.Seq)
	}
	if len(logged) == 0 {
		return err
	}
	_, clearErr := stockapi.ClearChanges.Call(ctx, r.databases.Stock, logged)
	if err == nil && clearErr == nil {
		wake(r.wakeSales) // The list is bounded, so there may be more.
	}
	return errors.Join(err, clearErr)
}
