package settle_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

func TestTheGateSealsBatchesThatFitDTMsColumnAndALargerOneIsNarrowed(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		// Like each variant, each change of price is a lot with terms of its own.
		const prices = 400
		sale := strings.Repeat("s", 60)
		for n := 0; gate.ShardOf(sale) != gate.ShardOf(f.sale); n++ {
			sale = fmt.Sprint(sale[:60], n)
		}
		created, err := stockapi.CreateSale.Call(f.ctx, f.services.Stock, stockapi.Creation{Sale: stockapi.Sale{ID: sale, Total: prices, PerBuyerLimit: 1, Mode: f.mode}})
		require.NoError(t, err)
		for row, n := created.Sale, 0; n < prices; n++ {
			_, err := f.gate.Admission.Admit(f.ctx, gate.Request{Sale: sale, Purchase: batch.Purchase{ID: fmt.Sprint(n), Buyer: fmt.Sprint(n), Quantity: 1}})
			require.NoError(t, err)
			row.Price, row.Version, row.Epoch = row.Price+1, row.Version+1, math.MaxInt32<<12
			_, err = f.gate.Sales.Update(f.ctx, row, nil)
			require.NoError(t, err)
		}
		first, second := f.seal(), f.seal()
		require.LessOrEqual(t, len(jsonx.Marshal(first.Purchases)), batch.MaxBytes)
		require.NoError(t, f.gate.Queue.Finish(f.ctx, first.Shard, first.GID, gate.Result{}))

		// Version 0.2 counted the terms once for each sale, and may have left such a batch open.
		both := gate.Successor{GID: "both", Purchases: slices.Concat(first.Purchases, second.Purchases)}
		require.Greater(t, len(jsonx.Marshal(both.Purchases)), 65_535)
		require.NoError(t, f.gate.Queue.Finish(f.ctx, second.Shard, second.GID, gate.Result{Successors: []gate.Successor{both}}))
		require.NoError(t, f.settler().Settle(f.ctx, f.seal()))
		for part := 1; part <= 8; part++ {
			f.settle(f.seal())
		}
		assert.Len(t, f.Orders.Column("SELECT id FROM orders"), prices)
	}, batch.Saga)
}
