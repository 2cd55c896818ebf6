package shop

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"seckill/internal/draw"
	"seckill/internal/page"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/recent"
	"seckill/seckill-api/internal/saleview"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// The list of sales is remembered in sheets of this size, from which a page of any size, start and status is cut.
const salesPerSheet = 250

// Window is what the shop shows without a token. It answers from memory, so that those who watch cost those who buy nothing.
type Window struct {
	shop   *Shop
	sales  recent.Answers[*reading]
	sheets recent.Answers[page.List[*reading]]
	ranks  recent.Answers[page.List[draw.Result]]
	// These count the writes that this process has made.
	edits     atomic.Uint64
	purchases [gate.Shards]atomic.Uint64
}

func newWindow(s *Shop) *Window {
	w := &Window{shop: s}
	w.sales.MaxKeys, w.sheets.MaxKeys, w.ranks.MaxKeys = 10_000, 1000, 100
	return w
}

// Sale reads a sale.
func (w *Window) Sale(ctx context.Context, id string) (shopapi.Sale, error) {
	version := recent.Version{Edits: w.edits.Load(), Purchases: w.purchases[gate.ShardOf(id)].Load()}
	read, err := w.sales.Get(id, version, func() (*reading, error) { return w.shop.readSale(context.WithoutCancel(ctx), id) })
	return read.shown(), err
}

// Sales lists the listed sales by id.
func (w *Window) Sales(ctx context.Context, query shopapi.SalesQuery) (none page.List[shopapi.Sale], _ error) {
	var after string
	if err := query.Position(&after); err != nil {
		return none, err
	}
	version := recent.Version{Edits: w.edits.Load()}
	for shard := range w.purchases {
		version.Purchases += w.purchases[shard].Load()
	}
	var found []shopapi.Sale
	for next := new(""); next != nil && len(found) <= query.Size(); {
		start := *next
		load := func() (page.List[*reading], error) {
			return w.shop.readSales(context.WithoutCancel(ctx), stockapi.ListPublicSales, page.Request{Limit: salesPerSheet, Cursor: start})
		}
		// A sheet that ends before the page only has to say where the next one starts, which an old copy can.
		if after != "" {
			if old, err := w.sheets.Last(start, version, load); err == nil && old.Next != nil && old.Items[len(old.Items)-1].row.ID <= after {
				next = old.Next
				continue
			}
		}
		sheet, err := w.sheets.Get(start, version, load)
		if err != nil {
			return none, err
		}
		first := slices.IndexFunc(sheet.Items, func(read *reading) bool { return read.row.ID > after })
		for i := first; 0 <= i && i < len(sheet.Items) && len(found) <= query.Size(); i++ {
			if sale := sheet.Items[i].shown(); query.Status == "" || sale.Status == query.Status {
				found = append(found, sale)
			}
		}
		next = sheet.Next
	}
	return page.Of(query.Request, found, func(last shopapi.Sale) any { return last.ID }), nil
}

// Ranks lists the entries of a sale that has been drawn.
func (w *Window) Ranks(ctx context.Context, in shopapi.SalePage) (page.List[draw.Result], error) {
	return w.ranks.Get(in.Sale+" "+strconv.Itoa(in.Size())+" "+in.Cursor, recent.Version{Edits: w.edits.Load()}, func() (page.List[draw.Result], error) {
		return stockapi.ListResults.Call(context.WithoutCancel(ctx), w.shop.databases.Stock, stockapi.ResultQuery{Sale: in.Sale, Page: in.Request})
	})
}

// reading is a sale as it was read at some moment. It goes by pointer: its copies would outgrow the stack of each watcher's connection.
type reading struct {
	row stockapi.Sale
	// redisTime is what Redis's clock showed at the local time readAt.
	redisTime, readAt time.Time
}

// shown works the time and the status out afresh, so that a countdown is exact and a sale opens on time.
func (r *reading) shown() shopapi.Sale {
	return saleview.Of(r.row, r.redisTime.Add(time.Since(r.readAt)).Truncate(time.Millisecond))
}
