package gate_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

func TestAStampedeOnAMissingGateMakesOneRebuild(t *testing.T) {
	f := newFixture(t, 1000)
	f.afterSnapshot <- func() { time.Sleep(100 * time.Millisecond) } // so that the other processes find the lock taken
	var crowd sync.WaitGroup
	for process, g := range []gate.Gates{f.Gates, f.anotherProcess(), f.anotherProcess()} {
		for n := range 100 {
			crowd.Go(func() {
				_, err := g.Admission.Admit(t.Context(), gate.Request{Sale: sale, Purchase: purchase(n, fmt.Sprint(process, "-", n), 1)})
				assert.NoError(t, err)
			})
		}
	}
	crowd.Wait()
	assert.EqualValues(t, 1, f.snapshots.Load())
	assert.Equal(t, 700, f.remaining())
}

func TestAnUnknownSaleIsRememberedButCanBeCreatedAtOnce(t *testing.T) {
	f := newFixture(t, 10)
	began, before := time.Now(), f.queries.Load()
	for range 300 {
		_, err := f.Sales.State(t.Context(), "typo")
		require.True(t, problem.Is(err, problem.NotFound), err)
	}
	assert.LessOrEqual(t, f.queries.Load()-before, int64(2+time.Since(began)/time.Second), "about one query a second")
	assert.Empty(t, f.keys("*typo*"))

	f.row.ID = "typo"
	created, err := stockapi.CreateSale.Call(t.Context(), f.config.Stock, stockapi.Creation{Sale: f.row})
	require.NoError(t, err)
	require.NoError(t, f.update(created.Sale))
	_, err = f.Sales.State(t.Context(), "typo")
	assert.NoError(t, err)
}

func TestARebuiltGateKnowsEveryOutcomeKeyAndLimit(t *testing.T) {
	f := newFixture(t, 10)
	sold := purchase(1, "li", 2)
	sold.Hash = "body"
	f.store(sold, stockapi.Sold)
	f.store(purchase(2, "li", 1), stockapi.Held)
	f.store(purchase(3, "li ", 3), stockapi.Released)
	f.store(purchase(4, "li ", 3), stockapi.Failed)

	assert.Equal(t, 7, f.remaining())
	record, err := f.Admission.Read(t.Context(), sale, "li", id(1))
	require.NoError(t, err)
	assert.Equal(t, gate.Record{ID: id(1), Units: 2, Quantity: 2, Hash: "body", Verdict: gate.Ordered}, record)
	assert.Equal(t, "undecided", f.admit(purchase(2, "li", 1)), "only the order database can tell")
	assert.Equal(t, "ordered", f.admit(purchase(3, "li ", 3)))
	assert.Equal(t, "failed", f.admit(purchase(4, "li ", 3)))
	assert.Equal(t, "limit_reached", f.admit(purchase(5, "li", 1)))
	assert.Equal(t, "queued", f.admit(purchase(6, "li ", 3)))
}

func TestAReturnThatRacesARebuildIsCountedOnce(t *testing.T) {
	f := newFixture(t, 10)
	before, during, after := f.store(purchase(1, "a", 1), stockapi.Held), f.store(purchase(2, "b", 2), stockapi.Held), f.store(purchase(3, "c", 3), stockapi.Held)
	require.NoError(t, f.giveBack(before))
	f.afterSnapshot <- func() { assert.ErrorIs(t, f.giveBack(during), gate.ErrRebuilding, "the relay must come again") }
	require.Equal(t, 5, f.remaining())
	for range 2 {
		for _, key := range []stockapi.Key{before, during, after} {
			require.NoError(t, f.giveBack(key))
		}
		assert.Equal(t, 10, f.remaining())
	}
}

func TestABusyGateIsRebuiltWithoutLosingWhatItsSnapshotMissed(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*fixture, stockapi.Key)
		remaining int
	}{
		"an admission": {func(f *fixture, _ stockapi.Key) { assert.Equal(f.t, "queued", f.admit(purchase(9, "wu", 1))) }, 6},
		"a return":     {func(f *fixture, held stockapi.Key) { assert.NoError(f.t, f.giveBack(held)) }, 9},
		"an order": {func(f *fixture, _ stockapi.Key) {
			f.store(purchase(3, "wu", 1), stockapi.Held)
			f.finish("g", gate.Result{Ordered: f.seal("g").Purchases})
		}, 7},
		"a wipe": {func(f *fixture, held stockapi.Key) { f.lose("*"); _ = f.giveBack(held) }, 10},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 10)
			held, missed := f.store(purchase(1, "li", 2), stockapi.Held), f.store(purchase(2, "xu", 3), stockapi.Held)
			require.Equal(t, "queued", f.admit(purchase(3, "wu", 1)))
			_, err := stockapi.Move.Call(t.Context(), f.config.Stock, []stockapi.Movement{{Key: missed, To: stockapi.Released}})
			require.NoError(t, err)
			require.Equal(t, 4, f.remaining(), "the gate has missed a return")

			f.afterSnapshot <- func() { c.meanwhile(f, held) }
			require.NoError(t, f.Rebuilder.Rebuild(t.Context(), sale))
			assert.Equal(t, c.remaining, f.remaining())
			assert.Equal(t, "queued", f.admit(purchase(4, "xu", 3)))
			differences, err := f.Rebuilder.Compare(t.Context(), sale, f.state())
			require.NoError(t, err)
			assert.Empty(t, differences)
		})
	}
}

func TestAHoldThatWasRolledBackFreesItsBuyersLimitOnce(t *testing.T) {
	f := newFixture(t, 10)
	f.store(purchase(1, "li", 2), stockapi.Held)
	f.store(purchase(2, "li", 1), stockapi.Held)
	require.Equal(t, 7, f.remaining())
	f.db.Change("DELETE FROM holds WHERE id = ?", id(2))
	require.NoError(t, f.Rebuilder.Rebuild(t.Context(), sale))
	assert.Equal(t, "limit_reached", f.admit(purchase(3, "li", 2)))
	assert.Equal(t, "queued", f.admit(purchase(3, "li", 1)))
}

func TestAFailureThatTheGateHasMissedIsRestoredThoughItsBatchIsStillOpen(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 3))
	f.seal("stuck")
	f.store(purchase(1, "li", 3), stockapi.Failed)
	require.NoError(t, f.Rebuilder.Rebuild(t.Context(), sale))
	assert.Equal(t, "failed", f.admit(purchase(1, "li", 3)))
	assert.Equal(t, 10, f.remaining())
}

func TestARebuildDoubtsAQueuedPurchaseOnlyIfItHasAHold(t *testing.T) {
	f := newFixture(t, 10)
	held, waiting := purchase(1, "li", 1), purchase(2, "wu", 1)
	f.admit(held)
	f.admit(waiting)
	f.store(held, stockapi.Held)
	require.NoError(t, f.Rebuilder.Rebuild(t.Context(), sale))
	for _, p := range []batch.Purchase{held, waiting} {
		record, err := f.Admission.Read(t.Context(), sale, p.Buyer, p.ID)
		require.NoError(t, err)
		assert.Equal(t, []any{gate.Queued, p.ID == held.ID}, []any{record.Verdict, record.MayHaveEnded()})
	}
	assert.Equal(t, 8, f.remaining())
}

func TestARebuildOfAGateThatIsRightWritesNoRecord(t *testing.T) {
	f := newFixture(t, 10)
	f.store(purchase(1, "li", 2), stockapi.Held)
	f.store(purchase(2, "li", 1), stockapi.Failed)
	f.admit(purchase(3, "li", 1))
	before := f.state().Changes
	require.NoError(t, f.Rebuilder.Rebuild(t.Context(), sale))
	assert.Equal(t, before+1, f.state().Changes, "only its terms")
}

func TestAGateThatIsDeletedGetsItsQueuedPurchasesBack(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 1))
	f.seal("g")
	f.admit(purchase(2, "li", 2))
	f.lose("*:gate:*")
	assert.Equal(t, 7, f.remaining())
	assert.Equal(t, "limit_reached", f.admit(purchase(3, "li", 1)))
	queued, err := f.Admission.Queued(t.Context(), sale, "li")
	require.NoError(t, err)
	assert.Len(t, queued, 2)
}

func TestAPurchaseWhoseEntryIsGoneIsStrandedAndNeverOrdered(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 3))
	f.lose("*:waiting")
	require.Equal(t, "queued", f.admit(purchase(1, "li", 3)))
	f.admit(purchase(2, "wu", 1))
	key := stockapi.Key{SaleID: sale, Buyer: "li", ID: id(1)}
	for _, units := range []int{3, 0} {
		require.Eventually(t, func() bool { return f.state().Now.After(f.state().Touched) }, books.Patience, time.Millisecond)
		differences, err := f.Rebuilder.Compare(t.Context(), sale, f.state())
		require.NoError(t, err)
		assert.Contains(t, differences, gate.Difference{Key: key, Units: units, Stranded: true})
		require.NoError(t, f.Rebuilder.Rebuild(t.Context(), sale))
	}
	assert.Equal(t, 9, f.remaining())
	assert.Equal(t, "queued", f.admit(purchase(1, "li", 3)), "its key is free again")
	assert.Equal(t, []string{id(2), id(1)}, f.seal("g").Purchases.IDs())
	assert.Zero(t, f.state().Stranded)
}

func TestAGateIsNotTrustedWithoutItsShard(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 1))
	lost := f.seal("lost")
	require.Eventually(t, func() bool { return f.state().Now.UnixMilli() > f.state().Epoch }, books.Patience, time.Millisecond)
	f.lose("*:shard")
	record, err := f.Admission.Read(t.Context(), sale, "li", id(1))
	require.NoError(t, err)
	assert.Equal(t, gate.Absent, record.Verdict)

	f.admit(purchase(1, "li", 1))
	f.finish("lost", gate.Result{Lost: lost.Purchases})
	assert.Equal(t, 9, f.remaining(), "the end of the lost batch leaves the new admission alone")
	next := f.seal("next")
	assert.Equal(t, []string{id(1)}, next.Purchases.IDs())
	assert.Greater(t, next.Purchases[0].Terms.Epoch, lost.Purchases[0].Terms.Epoch)
}
