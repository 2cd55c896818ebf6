package shop

import (
	"cmp"
	"context"
	"errors"
	"time"

	"seckill/internal/crowd"
	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// readingOf takes a sale as its gate has it, or as its row does if the gate is not ready or did not answer.
func readingOf(row stockapi.Sale, state gate.State) reading {
	if state.Ready {
		row = state.Sale
	}
	now := time.Now()
	return reading{row: row, redisTime: cmp.Or(state.Now, now.UTC()), readAt: now}
}

// Sale reads a sale from its gate.
func (s *Shop) Sale(ctx context.Context, id string) (shopapi.Sale, error) {
	read, err := s.readSale(ctx, id)
	return read.shown(), err
}

func (s *Shop) readSale(ctx context.Context, id string) (reading, error) {
	state, err := s.gates.Sales.State(ctx, id)
	var row stockapi.Sale
	if errors.Is(err, gate.ErrRetired) {
		row, err = stockapi.GetSale.Call(ctx, s.databases.Stock, id)
	}
	return readingOf(row, state), err
}

// AllSales lists sales by id, the unlisted ones too.
func (s *Shop) AllSales(ctx context.Context, request page.Request) (page.List[shopapi.Sale], error) {
	list, err := s.readSales(ctx, stockapi.ListSales, request)
	return page.Map(list, reading.shown), err
}

func (s *Shop) readSales(ctx context.Context, of rpc.Endpoint[page.Request, page.List[stockapi.Sale]], request page.Request) (page.List[reading], error) {
	rows, err := of.Call(ctx, s.databases.Stock, request)
	// One node of a cluster may be down, and the list must still show the sales of the others.
	states, _ := s.gates.Sales.States(ctx, page.Map(rows, func(row stockapi.Sale) string { return row.ID }).Items...)
	return page.Map(rows, func(row stockapi.Sale) reading { return readingOf(row, states[row.ID]) }), err
}

// Stats reads a sale's gate and its row.
func (s *Shop) Stats(ctx context.Context, id string) (shopapi.Stats, error) {
	row, err := stockapi.GetSale.Call(ctx, s.databases.Stock, id)
	if err != nil {
		return shopapi.Stats{}, err
	}
	state, err := s.gates.Sales.StateAsItIs(ctx, id)
	stats := shopapi.Stats{
		Now: state.Now, GateBuilt: state.Ready, GateRemaining: state.Sale.Available, Queued: state.Queued, Ordered: state.Ordered,
		Total: row.Total, Available: row.Available,
	}
	if err == nil && !state.Ready {
		stats.Ordered, err = s.countOrdered(ctx, row)
	}
	if row.DrawAt != nil {
		stats.Entries = &row.Entries
	}
	for _, variant := range row.Variants {
		stats.Variants = append(stats.Variants, shopapi.VariantStats{
			ID: variant.ID, GateRemaining: state.Remaining(variant.ID), Total: variant.Total, Available: variant.Available,
		})
	}
	return stats, err
}

// countOrdered stands in for a missing gate. A retired sale never gets one again, and gets
// no more orders, so its count is remembered for a while and polling it stays cheap.
func (s *Shop) countOrdered(ctx context.Context, sale stockapi.Sale) (int64, error) {
	if count, known := s.retiredCounts.Load(sale.ID); known && s.gates.Sales.Retired(sale) {
		return count.(int64), nil
	}
	count, err := stockapi.CountOrdered.Call(crowd.Mark(ctx), s.databases.Stock, sale.ID)
	if err == nil && count > 0 && s.gates.Sales.Retired(sale) {
		s.retiredCounts.Store(sale.ID, count)
		time.AfterFunc(time.Minute, func() { s.retiredCounts.Delete(sale.ID) })
	}
	return count, err
}
