package shop

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/saleview"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// saleOf shows a sale as its gate has it, or as its row does if the gate is not ready or did not answer.
func saleOf(row stockapi.Sale, state gate.State) shopapi.Sale {
	if state.Ready {
		row = state.Sale
	}
	return saleview.Of(row, cmp.Or(state.Now, time.Now().UTC().Truncate(time.Millisecond)))
}

// Sale reads a sale from its gate, so that a crowd watching the countdown never reaches MySQL.
func (s *Shop) Sale(ctx context.Context, id string) (shopapi.Sale, error) {
	state, err := s.gates.Sales.State(ctx, id)
	var row stockapi.Sale
	if errors.Is(err, gate.ErrRetired) {
		row, err = stockapi.GetSale.Call(ctx, s.databases.Stock, id)
	}
	return saleOf(row, state), err
}

// Sales lists the listed sales by id. It needs no token, so callers who ask for one page at once share a query.
func (s *Shop) Sales(ctx context.Context, request page.Request) (page.List[shopapi.Sale], error) {
	list, err, _ := s.listing.Do(strconv.Itoa(request.Size())+" "+request.Cursor, func() (any, error) {
		return s.list(context.WithoutCancel(ctx), stockapi.ListPublicSales, request)
	})
	return list.(page.List[shopapi.Sale]), err
}

// AllSales lists the unlisted ones too.
func (s *Shop) AllSales(ctx context.Context, request page.Request) (page.List[shopapi.Sale], error) {
	return s.list(ctx, stockapi.ListSales, request)
}

func (s *Shop) list(ctx context.Context, of rpc.Endpoint[page.Request, page.List[stockapi.Sale]], request page.Request) (page.List[shopapi.Sale], error) {
	rows, err := of.Call(ctx, s.databases.Stock, request)
	// One node of a cluster may be down, and the list must still show the sales of the others.
	states, _ := s.gates.Sales.States(ctx, page.Map(rows, func(row stockapi.Sale) string { return row.ID }).Items...)
	return page.Map(rows, func(row stockapi.Sale) shopapi.Sale { return saleOf(row, states[row.ID]) }), err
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
