package gate_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// giveBack does what the relay does for a cancelled order, and returns the gate's answer.
func (f *fixture) giveBack(key stockapi.Key) error {
	keys := []stockapi.Key{key}
	sales, err := stockapi.Move.Call(f.t.Context(), f.config.Stock, []stockapi.Movement{{Key: key, To: stockapi.Released}})
	if err != nil {
		return err
	}
	return f.Update(f.t.Context(), sales[0], keys)
}

func TestAStampedeOnAMissingGateMakesOneRebuild(t *testing.T) {
	f := newFixture(t, 1000)
	f.afterSnapshot <- func() { time.Sleep(100 * time.Millisecond) } // so that the other processes find the lock taken
	var crowd sync.WaitGroup
	for process, g := range []*gate.Gate{f.Gate, f.anotherProcess(), f.anotherProcess()} {
		for n := range 100 {
			crowd.Go(func() {
				_, err := g.Admit(t.Context(), sale, purchase(n, fmt.Sprint(process, "-", n), 1))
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
		_, err := f.State(t.Context(), "typo")
		require.True(t, problem.Is(err, problem.NotFound), err)
	}
	assert.LessOrEqual(t, f.queries.Load()-before, int64(2+time.Since(began)/time.Second), "about one query a second")
	assert.Empty(t, f.keys("*typo*"))

	f.row.ID = "typo"
	created, err := stockapi.CreateSale.Call(t.Context(), f.config.Stock, stockapi.Creation{Sale: f.row})
	require.NoError(t, err)
	require.NoError(t, f.Update(t.Context(), created.Sale, nil))
	_, err = f.State(t.Context(), "typo")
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
	record, err := f.Read(t.Context(), sale, "li", id(1))
	require.NoError(t, err)
	assert.Equal(t, gate.Record{ID: id(1), Units: 2, Quantity: 2, Hash: "body", Verdict: gate.Ordered}, record)
	assert.Equal(t, "unknown", f.admit(purchase(2, "li", 1)), "only the order database can tell")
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

func TestARebuildGivesWayToWhatItsSnapshotMissed(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*fixture, stockapi.Key)
		remaining int
	}{
		"an admission": {func(f *fixture, _ stockapi.Key) { f.admit(purchase(2, "wu", 1)) }, 7},
		"a return":     {func(f *fixture, held stockapi.Key) { _ = f.giveBack(held) }, 10},
		"a lost lock":  {func(f *fixture, _ stockapi.Key) { f.lose("*:lock:*") }, 8},
		"a wipe":       {func(f *fixture, held stockapi.Key) { f.lose("*"); _ = f.giveBack(held) }, 10},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 10)
			held := f.store(purchase(1, "li", 2), stockapi.Held)
			require.Equal(t, 8, f.remaining())
			f.afterSnapshot <- func() { c.meanwhile(f, held) }
			require.Error(t, f.Rebuild(t.Context(), sale))
			assert.Equal(t, c.remaining, f.remaining())
			assert.Empty(t, f.keys("* draft *"))
		})
	}
}

func TestAGateWithQueuedPurchasesIsNotReplaced(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 1))
	require.ErrorIs(t, f.Rebuild(t.Context(), sale), gate.ErrBusy)
	assert.Equal(t, 9, f.remaining())
}

func TestAGateIsNotTrustedWithoutItsQueue(t *testing.T) {
	f := newFixture(t, 10)
	f.admit(purchase(1, "li", 1))
	lost := f.seal("lost")
	f.lose("*:queue")
	record, err := f.Read(t.Context(), sale, "li", id(1))
	require.NoError(t, err)
	assert.Equal(t, gate.Absent, record.Verdict, "with its entry gone, it must not pass for ordered")

	f.admit(purchase(2, "wu", 1))
	stored, err := f.Stored(t.Context(), lost.Shard, "lost")
	require.NoError(t, err)
	assert.Nil(t, stored, "the new entry has the number of the lost one")
	_, err = f.Finish(t.Context(), *lost, gate.Result{})
	require.NoError(t, err)
	next := f.seal("next")
	assert.Equal(t, []string{id(2)}, next.Batch.IDs())
	assert.Greater(t, next.Batch[0].Terms.Epoch, lost.Batch[0].Terms.Epoch)
}
