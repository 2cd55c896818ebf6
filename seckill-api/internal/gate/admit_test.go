package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// rush sends n purchases at once, so that they share calls, and counts the answers.
func (f *fixture) rush(n int, each func(int) batch.Purchase) map[string]int {
	var mu sync.Mutex
	var crowd sync.WaitGroup
	answers := map[string]int{}
	for i := range n {
		crowd.Go(func() {
			answer := f.admit(each(i))
			mu.Lock()
			defer mu.Unlock()
			answers[answer]++
		})
	}
	crowd.Wait()
	return answers
}

func TestARefusalTakesNothingAndLeavesItsIDFree(t *testing.T) {
	f := newFixture(t, 4)
	assert.Equal(t, "queued", f.admit(purchase(1, "li", 2)))
	assert.Equal(t, "limit_reached", f.admit(purchase(2, "li", 2)))
	assert.Equal(t, "not_enough_stock", f.admit(purchase(3, "wu", 3)))
	assert.Equal(t, 2, f.remaining())
	assert.Equal(t, "queued", f.admit(purchase(3, "wu", 2)))
	assert.Equal(t, "sold_out", f.admit(purchase(4, "xu", 1)))
	assert.Equal(t, "queued", f.admit(purchase(3, "wu", 2)), "a replay")
	assert.Equal(t, []string{id(1), id(3)}, f.seal("g").Purchases.IDs())
}

func TestRequestsThatShareACallSeeEachOther(t *testing.T) {
	f := newFixture(t, 10)
	assert.Equal(t, map[string]int{"queued": 3, "limit_reached": 197}, f.rush(200, func(i int) batch.Purchase { return purchase(i, "li", 1) }))
	assert.Equal(t, map[string]int{"queued": 200}, f.rush(200, func(int) batch.Purchase { return purchase(200, "wu", 1) }))
	assert.Equal(t, map[string]int{"queued": 6, "sold_out": 1994}, f.rush(2000, func(i int) batch.Purchase { return purchase(i, fmt.Sprint(i), 1) }))
	assert.Equal(t, 10, f.seal("g").Purchases.Len())
}

func TestAFullQueueTakesNothing(t *testing.T) {
	f := newFixture(t, 100, func(config *gate.Config) { config.Queue = 5 })
	assert.Equal(t, map[string]int{"queued": 5, "unavailable": 45}, f.rush(50, func(i int) batch.Purchase { return purchase(i, fmt.Sprint(i), 1) }))
	assert.Equal(t, 95, f.remaining())
	f.finish("g", gate.Result{Ordered: f.seal("g").Purchases})
	assert.Equal(t, "queued", f.admit(purchase(50, "li", 1)))
}

func TestTheGateTakesOnlyNewerTermsAndEarlierPurchasesKeepTheirs(t *testing.T) {
	f := newFixture(t, 10)
	require.Equal(t, "queued", f.admit(purchase(1, "li", 1)))
	edit := func(edit stockapi.Edit) stockapi.Sale {
		edit.Sale = sale
		row, err := stockapi.EditSale.Call(t.Context(), f.config.Stock, edit)
		require.NoError(t, err)
		require.NoError(t, f.update(row))
		return row
	}
	paused := edit(stockapi.Edit{Paused: new(true)})
	assert.Equal(t, "paused", f.admit(purchase(2, "li", 1)))
	edit(stockapi.Edit{Paused: new(false), Price: new(int64(7))})
	require.NoError(t, f.update(paused))
	assert.Equal(t, "queued", f.admit(purchase(2, "li", 1)))
	edit(stockapi.Edit{Close: true})
	assert.Equal(t, "ended", f.admit(purchase(3, "li", 1)))
	assert.Equal(t, "queued", f.admit(purchase(2, "li", 1)), "a replay")

	prices := map[string]int64{}
	for lot, p := range f.seal("g").Purchases.All() {
		prices[p.ID] = lot.Terms.Price
	}
	assert.Equal(t, map[string]int64{id(1): 0, id(2): 7}, prices)
}

func TestABuyersIDIsNeverTakenForAFieldOfTheGate(t *testing.T) {
	f := newFixture(t, 100)
	for n, buyer := range oddTexts {
		require.Equal(t, "queued", f.admit(purchase(n, buyer, 3)), buyer)
		require.Equal(t, "limit_reached", f.admit(purchase(100+n, buyer, 1)), buyer)
	}
	require.Equal(t, 100-3*len(oddTexts), f.remaining())
	record, err := f.Admission.Read(t.Context(), sale, "", id(slices.Index(oddTexts, "b:"))+":b")
	require.NoError(t, err)
	assert.Equal(t, gate.Absent, record.Verdict, "the end of an id must not pass for the start of a buyer")
}

func TestAScriptThatFailsWritesNothing(t *testing.T) {
	f := newFixture(t, 10)
	require.Equal(t, 10, f.remaining())
	waiting := strings.Replace(f.keys("*:gate:" + sale)[0], "gate:"+sale, "waiting", 1)
	require.NoError(t, f.config.Redis.Set(t.Context(), waiting, "no queue", 0).Err())
	require.Contains(t, f.admit(purchase(1, "li", 3)), "WRONGTYPE")
	f.lose("*:waiting")
	assert.Equal(t, 10, f.remaining())
	assert.Equal(t, "queued", f.admit(purchase(1, "li", 3)))
	assert.Equal(t, []string{id(1)}, f.seal("g").Purchases.IDs())
}

func TestAPurchaseIsAdmittedOnlyAtThePriceThatItsBuyerSaw(t *testing.T) {
	f := newFixture(t, 10)
	at := func(price int64) string {
		return f.ask(gate.Request{Sale: sale, Purchase: purchase(1, "li", 1), Price: &price})
	}
	assert.Equal(t, "price_changed", at(1))
	assert.Equal(t, "queued", at(0))
	assert.Equal(t, "queued", at(1), "a replay")
}

func TestUnitsThatAnOperatorIsWithdrawingAreNotAdmitted(t *testing.T) {
	f := newFixture(t, 10)
	change, unused, err := f.Sales.HoldUnused(t.Context(), sale)
	require.NoError(t, err)
	assert.True(t, unused)
	assert.Equal(t, "unavailable", f.admit(purchase(1, "li", 1)))
	change.EndUnless(t.Context(), nil)

	change, free, err := f.Sales.Withhold(t.Context(), sale, "", 8)
	require.NoError(t, err)
	assert.EqualValues(t, 10, free)
	assert.Equal(t, map[string]int{"queued": 2, "sold_out": 8}, f.rush(10, func(i int) batch.Purchase { return purchase(i, fmt.Sprint(i), 1) }))
	change.EndUnless(t.Context(), nil)
	_, unused, err = f.Sales.HoldUnused(t.Context(), sale)
	require.NoError(t, err)
	assert.False(t, unused)
	assert.Equal(t, "queued", f.admit(purchase(20, "li", 3)))
}
