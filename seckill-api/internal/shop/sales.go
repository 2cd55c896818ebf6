package shop

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"seckill/internal/crowd"
	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// readingOf takes a sale as its gate has it, or as its row does if the gate is not ready or did not answer.
func readingOf(row stockapi.Sale, state gate.State) *reading {
	if state.Ready {
		row = state.Sale
	}
	now := time.Now()
	return &reading{row: row, redisTime: cmp.Or(state.Now, now.UTC()), readAt: now}
}

// Sale reads a sale from its gate.
func (s *Shop) Sale(ctx context.Context, id string) (shopapi.Sale, error) {
	read, err := s.readSale(ctx, id)
	return read.shown(), err
}

func (s *Shop) readSale(ctx context.Context, id string) (*reading, error) {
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
	return page.Map(list, (*reading).shown), err
}

func (s *Shop) readSales(ctx context.Context, of rpc.Endpoint[page.Request, page.List[stockapi.Sale]], request page.Request) (page.List[*reading], error) {
	rows, err := of.Call(ctx, s.databases.Stock, request)
	// One node of a cluster may be down, and the list must still show the sales of the others.
	states, _ := s.gates.Sales.States(ctx, page.Map(rows, func(row stockapi.Sale) string { return row.ID }).Items...)
	return page.Map(rows, func(row stockapi.Sale) *reading { return readingOf(row, states[row.ID]) }), err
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

// A count reads all of a sale's holds, so it is remembered. An order that has left no trace in the sale's row shows after countLife.
const maxCounts, countLife = 4096, time.Minute

// countKey is a sale with the parts of its row that an order, a repair or a new gate changes.
type countKey struct {
	sale                      string
	available, version, epoch int64
}

// countOrdered stands in for a missing gate. Callers share one count, which goes on when they have left,
// so that a count that outlasts a poller's patience is not started afresh by each poll.
func (s *Shop) countOrdered(ctx context.Context, sale stockapi.Sale) (int64, error) {
	count := func(ctx context.Context, key countKey) (int64, error) {
		time.AfterFunc(countLife, func() { s.counts.Invalidate(key) }) // The cache's own expiry would wake an idle process each second.
		return stockapi.CountOrdered.Call(crowd.Mark(context.WithoutCancel(ctx)), s.databases.Stock, key.sale)
	}
	return s.counts.Get(ctx, countKey{sale.ID, sale.Available, sale.Version, sale.Epoch}, otter.LoaderFunc[countKey, int64](count))
}
