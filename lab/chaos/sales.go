package chaos

import (
	"context"
	"fmt"
	"slices"

	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/seckill-api/gatefault"
	"seckill/seckill-api/shopapi"
)

const (
	// An order with the short window expires during the run, and one with the long window never does.
	shortWindow, longWindow = 3, 7 * 24 * 60 * 60
	firstStock              = 60
)

// sale is one of the run's sales. A busy one is kept in stock and its gate is left alone, so none of its
// purchases may fail. A scarce one is sold out most of the time, and its gate is tampered with.
type sale struct {
	id            string
	mode          batch.Mode
	limit, window int
	scarce        bool
}

// Sales on one shard share batches: both modes in one, and good purchases beside bad ones.
// The lone ones wait behind no backlog, so their refusals come while a fault still lasts.
var (
	busySales = []*sale{
		{id: onShard(0, "busy-saga"), mode: batch.Saga, limit: 1, window: longWindow},
		{id: onShard(1, "busy-tcc"), mode: batch.TCC, limit: 2, window: longWindow},
		{id: onShard(2, "mixed-saga"), mode: batch.Saga, limit: 4, window: longWindow},
		{id: onShard(2, "mixed-tcc"), mode: batch.TCC, limit: 1, window: longWindow},
	}
	scarceSales = []*sale{
		{id: onShard(0, "scarce-saga"), mode: batch.Saga, limit: 3, window: shortWindow, scarce: true},
		{id: onShard(1, "scarce-tcc"), mode: batch.TCC, limit: 1, window: shortWindow, scarce: true},
		{id: onShard(2, "slow-saga"), mode: batch.Saga, limit: 1, window: longWindow, scarce: true},
		{id: onShard(3, "lone-tcc"), mode: batch.TCC, limit: 3, window: shortWindow, scarce: true},
		{id: onShard(4, "lone-saga"), mode: batch.Saga, limit: 2, window: shortWindow, scarce: true},
	}
	allSales = slices.Concat(busySales, scarceSales)
)

// onShard numbers name so that it falls on the shard.
func onShard(shard int, name string) string {
	for n := 1; ; n++ {
		if id := fmt.Sprint(name, "-", n); gatefault.ShardOf(id) == shard {
			return id
		}
	}
}

func (c *crowd) openSales(ctx context.Context) error {
	for _, s := range allSales {
		window := func(terms *shopapi.NewSale) { terms.PayWithinSeconds = &s.window }
		if _, err := fixture.Open(ctx, c.stack, s.id, s.mode, firstStock, fixture.Limit(s.limit), window); err != nil {
			return err
		}
	}
	return nil
}

func idsOf(sales []*sale) (ids []string) {
	for _, s := range sales {
		ids = append(ids, s.id)
	}
	return ids
}
