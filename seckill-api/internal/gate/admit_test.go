package gate_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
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
	assert.Equal(t, []string{id(1), id(3)}, f.seal("g").Batch.IDs())
}

func TestRequestsThatShareACallSeeEachOther(t *testing.T) {
	f := newFixture(t, 10)
	assert.Equal(t, map[string]int{"queued": 3, "limit_reached": 197}, f.rush(200, func(i int) batch.Purchase { return purchase(i, "li", 1) }))
	assert.Equal(t, map[string]int{"queued": 200}, f.rush(200, func(int) batch.Purchase { return purchase(200, "wu", 1) }))
	assert.Equal(t, map[string]int{"queued": 6, "sold_out": 1994}, f.rush(2000, func(i int) batch.Purchase { return purchase(i, fmt.Sprint(i), 1) }))
	assert.Equal(t, 10, f.seal("g").Batch.Len())
}

func TestAFullQueueTakesNothing(t *testing.T) {
	f := newFixture(t, 100, func(config *gate.Config) { config.Queue = 5 })
	assert.Equal(t, map[string]int{"queued": 5, "unavailable": 45}, f.rush(50, func(i int) batch.Purchase { return purchase(i, fmt.Sprint(i), 1) }))
	assert.Equal(t, 95, f.remaining())
	_, err := f.Finish(t.Context(), *f.seal("g"), gate.Result{})
	require.NoError(t, err)
	assert.Equal(t, "queued", f.admit(purchase(50, "li", 1)))
}

func TestTheGateTakesOnlyNewerTermsAndEarlierPurchasesKeepTheirs(t *testing.T) {
	f := newFixture(t, 10)
	require.Equal(t, "queued", f.admit(purchase(1, "li", 1)))
	edit := func(edit stockapi.Edit) stockapi.Sale {
		edit.Sale = sale
		row, err := stockapi.EditSale.Call(t.Context(), f.config.Stock, edit)
		require.NoError(t, err)
		require.NoError(t, f.Update(t.Context(), row, nil))
		return row
	}
	paused := edit(stockapi.Edit{Paused: new(true)})
	assert.Equal(t, "paused", f.admit(purchase(2, "li", 1)))
	edit(stockapi.Edit{Paused: new(false), Price: new(int64(7))})
	require.NoError(t, f.Update(t.Context(), paused, nil))
	assert.Equal(t, "queued", f.admit(purchase(2, "li", 1)))
	edit(stockapi.Edit{Close: true})
	assert.Equal(t, "ended", f.admit(purchase(3, "li", 1)))
	assert.Equal(t, "queued", f.admit(purchase(2, "li", 1)), "a replay")

	prices := map[string]int64{}
	for lot, p := range f.seal("g").Batch.All() {
		prices[p.ID] = lot.Terms.Price
	}
	assert.Equal(t, map[string]int64{id(1): 0, id(2): 7}, prices)
}

func TestBatchesAreBoundedInCountAndBytes(t *testing.T) {
	for name, note := range map[string]string{"count": "", "bytes": strings.Repeat("<", 2000)} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 100, func(config *gate.Config) { config.Batch = 7 })
			f.rush(100, func(i int) batch.Purchase {
				return batch.Purchase{ID: id(i), Buyer: fmt.Sprint(i), Quantity: 1, Metadata: map[string]string{"note": note}}
			})
			seen := map[string]bool{}
			for n := 0; len(seen) < 100; n++ {
				sealed := f.seal(fmt.Sprint("g", n))
				require.NotNil(t, sealed, "after %d purchases", len(seen))
				assert.LessOrEqual(t, sealed.Batch.Len(), 7)
				assert.LessOrEqual(t, len(jsonx.Marshal(sealed.Batch)), batch.MaxBytes)
				for _, id := range sealed.Batch.IDs() {
					require.False(t, seen[id], "a purchase is in two batches")
					seen[id] = true
				}
				_, err := f.Finish(t.Context(), *sealed, gate.Result{})
				require.NoError(t, err)
			}
		})
	}
}

func TestAnAbandonedBatchIsAdoptedWithItsGIDAndMembers(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 1))
	first := f.seal("first")
	require.True(t, first.Fresh)
	ours, err := f.Claim(t.Context(), *first, "stalled")
	require.NoError(t, err)
	require.True(t, ours)

	var adopted *gate.Sealed
	require.Eventually(t, func() bool { adopted = f.seal("second"); return adopted != nil }, books.Patience, 100*time.Millisecond)
	assert.Equal(t, gate.Sealed{Shard: first.Shard, GID: "first", Batch: first.Batch}, *adopted)
	f.admit(purchase(2, "wu", 1))
	assert.Equal(t, first.Batch, f.seal("first").Batch, "a call that is sent again")
}

func TestFinishingABatchTwiceReturnsAFailedPurchasesUnitsOnce(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 3))
	f.admit(purchase(2, "wu", 1))
	sealed := f.seal("g")
	for range 2 {
		_, err := f.Finish(t.Context(), *sealed, gate.Result{Failures: map[string]string{id(1): "bad_coupon"}})
		require.NoError(t, err)
	}
	assert.Equal(t, 9, f.remaining())
	assert.Equal(t, "failed", f.admit(purchase(1, "li", 3)))
	assert.Equal(t, "ordered", f.admit(purchase(2, "wu", 1)))
	assert.Equal(t, "queued", f.admit(purchase(3, "li", 3)), "the buyer's limit is free again")
	stored, err := f.Stored(t.Context(), sealed.Shard, "g")
	require.NoError(t, err)
	assert.Nil(t, stored)
}

func TestAWaiterIsWokenByABatchThatAnotherProcessFinishes(t *testing.T) {
	f := newFixture(t, 10)
	elsewhere := f.anotherProcess()
	channel := f.config.Prefix + ":settled"
	require.Eventually(t, func() bool { return f.config.Redis.PubSubNumSub(t.Context(), channel).Val()[channel] == 2 }, books.Patience, books.Poll)
	watch := elsewhere.Watch(sale)
	record, err := elsewhere.Admit(t.Context(), sale, purchase(1, "li", 1))
	require.NoError(t, err)
	_, err = f.Finish(t.Context(), *f.seal("g"), gate.Result{})
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), books.Patience)
	defer cancel()
	watch.Wait(ctx, record, time.Hour)
	assert.NoError(t, ctx.Err())
}

func TestABuyerNamedLikeAFieldOfTheGateIsJustABuyer(t *testing.T) {
	f := newFixture(t, 10)
	require.Equal(t, "queued", f.admit(purchase(1, "orn", 3)))
	require.Equal(t, "limit_reached", f.admit(purchase(2, "orn", 1)))
	require.Equal(t, 7, f.remaining())
}
