package shop

import (
	"context"
	"errors"
	"strconv"

	"seckill/internal/page"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// saleOf shows a sale as its gate has it, or as its row does if it has no gate.
func saleOf(row stockapi.Sale, state gate.State) shopapi.Sale {
	remaining := row.Available
	if state.Built {
		row, remaining = state.Sale, max(state.Remaining, 0)
	}
	status := shopapi.Open
	switch { // in the order of the gate's own checks
	case row.Closed || row.EndsAt != nil && !state.Now.Before(*row.EndsAt):
		status = shopapi.Ended
	case row.Paused:
		status = shopapi.Paused
	case state.Now.Before(row.StartsAt):
		status = shopapi.Upcoming
	case remaining == 0:
		status = shopapi.SoldOut
	}
	return shopapi.Sale{
		ID: row.ID, Name: row.Name, SKU: row.SKU, Stock: row.Total, Price: row.Price, Currency: row.Currency,
		PerBuyerLimit: row.PerBuyerLimit, StartsAt: row.StartsAt, EndsAt: row.EndsAt, PayWithinSeconds: row.PayWithin,
		Mode: row.Mode, Now: state.Now, Remaining: remaining, Status: status,
	}
}

// Sale reads a sale from its gate, so that a crowd watching the countdown never reaches MySQL.
func (s *Shop) Sale(ctx context.Context, id string) (shopapi.Sale, error) {
	state, err := s.gate.State(ctx, id)
	var row stockapi.Sale
	if errors.Is(err, gate.ErrRetired) {
		row, err = stockapi.GetSale.Call(ctx, s.ledger.Stock, id)
	}
	return saleOf(row, state), err
}

// Sales lists sales by id. It needs no token, so callers who ask for one page at once share a query.
func (s *Shop) Sales(ctx context.Context, request page.Request) (page.List[shopapi.Sale], error) {
	list, err, _ := s.listing.Do(strconv.Itoa(request.Size())+" "+request.Cursor, func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		rows, err := stockapi.ListSales.Call(ctx, s.ledger.Stock, request)
		if err != nil {
			return page.List[shopapi.Sale]{}, err
		}
		states, err := s.gate.States(ctx, page.Map(rows, func(row stockapi.Sale) string { return row.ID }).Items...)
		return page.Map(rows, func(row stockapi.Sale) shopapi.Sale { return saleOf(row, states[row.ID]) }), err
	})
	return list.(page.List[shopapi.Sale]), err
}

// Stats reads a sale's gate and its row.
func (s *Shop) Stats(ctx context.Context, id string) (shopapi.Stats, error) {
	row, err := stockapi.GetSale.Call(ctx, s.ledger.Stock, id)
	if err != nil {
		return shopapi.Stats{}, err
	}
	states, err := s.gate.States(ctx, id)
	state := states[id]
	return shopapi.Stats{
		Now: state.Now, GateBuilt: state.Built, GateRemaining: state.Remaining, Queued: state.Queued, Ordered: state.Ordered,
		Total: row.Total, Available: row.Available,
	}, err
}

// CreateSale stores a sale and builds its gate. isNew is false for a repeat.
func (s *Shop) CreateSale(ctx context.Context, terms stockapi.Sale) (sale shopapi.Sale, isNew bool, err error) {
	created, err := stockapi.CreateSale.Call(ctx, s.ledger.Stock, stockapi.Creation{Sale: terms})
	if err == nil {
		sale, err = s.publish(ctx, created.Sale)
	}
	return sale, created.New, err
}

// EditSale changes, pauses, resumes or closes a sale.
func (s *Shop) EditSale(ctx context.Context, edit stockapi.Edit) (shopapi.Sale, error) {
	row, err := stockapi.EditSale.Call(ctx, s.ledger.Stock, edit)
	if err != nil {
		return shopapi.Sale{}, err
	}
	return s.publish(ctx, row)
}

// Restock adds or withdraws units, once for each key.
func (s *Shop) Restock(ctx context.Context, id, key string, units int64) (shopapi.Sale, error) {
	sale, err := s.Sale(ctx, id)
	if err != nil {
		return sale, err
	}
	row, err := stockapi.Restock.Call(ctx, s.ledger.Stock, stockapi.Restocking{Sale: id, Key: key, Units: units, Free: sale.Remaining})
	if err != nil {
		return sale, err
	}
	return s.publish(ctx, row)
}

// publish succeeds only once the gate has the change: after a pause is answered, nothing more is admitted.
// If it fails, the sale stays owed and the relay delivers it.
func (s *Shop) publish(ctx context.Context, row stockapi.Sale) (shopapi.Sale, error) {
	err := s.relay.DeliverSale(ctx, row)
	if errors.Is(err, gate.ErrRebuilding) {
		if _, err = s.Sale(ctx, row.ID); err == nil { // waits for the rebuild
			err = s.relay.DeliverSale(ctx, row)
		}
	}
	if err != nil {
		return shopapi.Sale{}, err
	}
	return s.Sale(ctx, row.ID)
}
