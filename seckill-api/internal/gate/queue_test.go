package gate_test

import (
	"context"
	"fmt"
	"slices"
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

func noted(n int, note string) batch.Purchase {
	return batch.Purchase{ID: id(n), Buyer: fmt.Sprint(n), Quantity: 1, Metadata: map[string]string{"note": note}}
}

func TestBatchesAreBoundedInCountAndBytes(t *testing.T) {
	for name, note := range map[string]string{"count": "", "bytes": strings.Repeat("<", 2000)} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 100, func(config *gate.Config) { config.Batch = 7 })
			f.rush(100, func(i int) batch.Purchase { return noted(i, note) })
			seen := map[string]bool{}
			for n := 0; len(seen) < 100; n++ {
				sealed := f.seal(fmt.Sprint("g", n))
				require.NotNil(t, sealed, "after %d purchases", len(seen))
				assert.LessOrEqual(t, sealed.Purchases.Len(), 7)
				assert.LessOrEqual(t, len(jsonx.Marshal(sealed.Purchases)), batch.MaxBytes)
				for _, id := range sealed.Purchases.IDs() {
					require.False(t, seen[id], "a purchase is in two batches")
					seen[id] = true
				}
				f.finish(sealed.GID, gate.Result{Ordered: sealed.Purchases})
			}
		})
	}
}

func TestASaleWithABacklogNeitherDelaysNorShutsOutItsNeighbour(t *testing.T) {
	f := newFixture(t, 1000, func(config *gate.Config) { config.Queue = 320 })
	other := f.neighbour(stockapi.Sale{Total: 100, PerBuyerLimit: 1})
	large := strings.Repeat("x", 4000)
	require.Equal(t, map[string]int{"queued": 320, "unavailable": 80}, f.rush(400, func(i int) batch.Purchase { return noted(i, large) }))
	require.Equal(t, "queued", f.ask(gate.Request{Sale: other.ID, Purchase: purchase(1, "li", 1)}))
	firstTwo := slices.Concat(f.seal("g1").Purchases, f.seal("g2").Purchases)
	assert.Len(t, firstTwo.OfSale(other.ID), 1, "the backlog fills more than twenty batches")
}

func TestSalesThatShareEntriesKeepTheirOwnTermsAndCounts(t *testing.T) {
	f := newFixture(t, 1000, func(config *gate.Config) { config.Batch = 50 })
	const buyers = 30
	prices := map[string]int64{}
	for price := range int64(6) {
		prices[f.neighbour(stockapi.Sale{Total: 20, Price: price + 1, PerBuyerLimit: 1}).ID] = price + 1
	}
	require.Len(t, prices, 6)
	var asking sync.WaitGroup
	for id := range prices {
		for n := range buyers {
			asking.Go(func() { f.ask(gate.Request{Sale: id, Purchase: purchase(100*int(prices[id])+n, fmt.Sprint(n), 1)}) })
		}
	}
	asking.Wait()
	sealedOf := map[string]int{}
	for n := 0; ; n++ {
		sealed := f.seal(fmt.Sprint("g", n))
		if sealed == nil {
			break
		}
		require.LessOrEqual(t, sealed.Purchases.Len(), 50)
		for lot := range sealed.Purchases.All() {
			require.Equal(t, prices[lot.Terms.Sale], lot.Terms.Price)
			sealedOf[lot.Terms.Sale]++
		}
		f.finish(sealed.GID, gate.Result{Ordered: sealed.Purchases})
	}
	for id := range prices {
		state, err := f.Sales.State(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, []int64{20, 20, 0, 0}, []int64{int64(sealedOf[id]), state.Ordered, state.Queued, state.Remaining("")})
	}
	waiting, err := f.Queue.Waiting(t.Context())
	require.NoError(t, err)
	assert.Zero(t, waiting)
}

func TestTheQueueIsBoundedInBytes(t *testing.T) {
	f := newFixture(t, 10_000)
	large := strings.Repeat("x", 24_000)
	answers := f.rush(3000, func(i int) batch.Purchase { return noted(i, large) })
	assert.InDelta(t, 64<<20/len(large), answers["queued"], 20)
	assert.Equal(t, 3000-answers["queued"], answers["unavailable"])
	f.lose("*")
}

func TestPurchasesThatWaitForABranchHoldUpNoOthers(t *testing.T) {
	f := newFixture(t, 100, func(config *gate.Config) { config.Batch, config.Queue = 1, 3 })
	withCoupon := func(n int) string {
		return f.ask(gate.Request{Sale: sale, Purchase: noted(n, ""), Branches: []string{"coupon"}})
	}
	require.Equal(t, []string{"queued", "queued", "queued", "unavailable"}, []string{withCoupon(1), withCoupon(2), withCoupon(3), withCoupon(4)})
	next := func(gid string) *gate.Batch {
		sealed, err := f.Queue.Seal(t.Context(), gate.ShardOf(sale), gid, 1)
		require.NoError(t, err)
		return sealed
	}
	stalled := next("stalled")
	_, err := f.Queue.Claim(t.Context(), stalled.Shard, stalled.GID, "settler", time.Hour)
	require.NoError(t, err)
	require.Nil(t, next("none"), "the route has all the batches that it may")
	require.Equal(t, "queued", f.admit(purchase(5, "li", 1)))
	plain := next("plain")
	assert.Equal(t, []string{id(5)}, plain.Purchases.IDs())
	f.finish(plain.GID, gate.Result{Ordered: plain.Purchases})

	_, err = f.Queue.SetProgress(t.Context(), *stalled, gate.Progress{Trouble: "down", Aside: true})
	require.NoError(t, err)
	assert.Equal(t, []string{id(2)}, next("another").Purchases.IDs(), "a batch that is set aside makes room")
}

func TestAnAbandonedBatchIsAdoptedWithItsGIDAndMembers(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 1))
	first := f.seal("first")
	require.True(t, first.Fresh)
	_, err := f.Queue.Claim(t.Context(), first.Shard, first.GID, "stalled", time.Millisecond)
	require.NoError(t, err)

	var adopted *gate.Batch
	require.Eventually(t, func() bool { adopted = f.seal("second"); return adopted != nil }, books.Patience, books.Poll)
	assert.Equal(t, gate.Batch{Shard: first.Shard, GID: "first", Purchases: first.Purchases}, *adopted)
	_, err = f.Queue.Claim(t.Context(), first.Shard, first.GID, "adopter", time.Hour)
	require.NoError(t, err)
	_, err = f.Queue.Claim(t.Context(), first.Shard, first.GID, "stalled", time.Hour)
	assert.ErrorIs(t, err, gate.ErrTaken)
	f.admit(purchase(2, "wu", 1))
	assert.Equal(t, first.Purchases, f.seal("first").Purchases, "a call that is sent again")
}

func only(purchases batch.Batch, n int) batch.Batch {
	return purchases.Filter(func(_ *batch.Lot, p *batch.Purchase) bool { return p.ID == id(n) })
}

func TestFinishingABatchTwiceReturnsAFailedPurchasesUnitsOnce(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 3))
	f.admit(purchase(2, "wu", 1))
	all := f.seal("g").Purchases
	for range 2 {
		f.finish("g", gate.Result{Failed: only(all, 1), Reasons: batch.Refusal{id(1): "bad_coupon"}, Ordered: only(all, 2)})
	}
	assert.Equal(t, 9, f.remaining())
	assert.Equal(t, "failed", f.admit(purchase(1, "li", 3)))
	assert.Equal(t, "ordered", f.admit(purchase(2, "wu", 1)))
	assert.Equal(t, "queued", f.admit(purchase(3, "li", 3)), "the buyer's limit is free again")
	_, err := f.Queue.Batch(t.Context(), gate.ShardOf(sale), "g")
	assert.ErrorIs(t, err, gate.ErrGone)
}

func TestAnOutcomeIsWrittenEvenIfAFailoverHasLostItsRecordAndItsBatch(t *testing.T) {
	f := newFixture(t, 10)
	f.row = f.state().Sale
	f.finish("unknown", gate.Result{Ordered: batch.Batch{{Terms: f.row.Terms(), At: 1, Purchases: []batch.Purchase{purchase(1, "li", 3)}}}})
	assert.Equal(t, "ordered", f.admit(purchase(1, "li", 3)))
	assert.Equal(t, "limit_reached", f.admit(purchase(2, "li", 1)))
	assert.Equal(t, 7, f.remaining())
	assert.Zero(t, f.state().Queued)
}

func TestAWaiterIsWokenByABatchThatAnotherProcessFinishes(t *testing.T) {
	f := newFixture(t, 10)
	elsewhere := f.anotherProcess()
	channel := f.config.Prefix + ":settled"
	require.Eventually(t, func() bool { return f.config.Redis.PubSubNumSub(t.Context(), channel).Val()[channel] == 2 }, books.Patience, books.Poll)
	watch := elsewhere.Queue.Watch(gate.ShardOf(sale))
	admitted, err := elsewhere.Admission.Admit(t.Context(), gate.Request{Sale: sale, Purchase: purchase(1, "li", 1)})
	require.NoError(t, err)
	f.finish("g", gate.Result{Ordered: f.seal("g").Purchases})

	ctx, cancel := context.WithTimeout(t.Context(), books.Patience)
	defer cancel()
	watch.Wait(ctx, admitted.Record, time.Hour)
	assert.NoError(t, ctx.Err())
}
