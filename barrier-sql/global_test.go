package barrier_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/e2e/books"
)

// phases are the ops of XA or of AT.
type phases struct {
	*service
	pattern                 barrierapi.Pattern
	first, commit, rollback barrierapi.Op
}

func xaAndAT(t *testing.T, test func(*testing.T, phases)) {
	t.Helper()
	t.Parallel()
	for _, p := range []phases{
		{pattern: barrier.XA, first: barrierapi.Action, commit: barrierapi.Commit, rollback: barrierapi.Rollback},
		{pattern: barrier.AT, first: barrierapi.Try, commit: barrierapi.Confirm, rollback: barrierapi.Cancel},
	} {
		t.Run(string(p.pattern), func(t *testing.T) {
			p.service = newService(t)
			test(t, p)
		})
	}
}

func (p phases) work(gid string, work func(*gorm.DB) error) error {
	return p.send(p.pattern, gid, "01", p.first, work)
}

func (p phases) end(gid string, op barrierapi.Op) error { return p.send(p.pattern, gid, "01", op, nil) }

// isFree reports whether neither the database nor AT has a lock on the counters.
func (p phases) isFree() bool {
	return p.db.Exec("SELECT id FROM counters FOR UPDATE NOWAIT").Error == nil && len(p.leftovers()) == 0
}

func TestGlobalWorkTakesEffectOnceOrNotAtAll(t *testing.T) {
	xaAndAT(t, func(t *testing.T, p phases) {
		kept, dropped := strings.Repeat("g", 127)+"1", strings.Repeat("g", 127)+"2" // longer than an XID
		require.NoError(t, p.work(kept, add(1, 1)))
		require.NoError(t, p.work(dropped, add(2, 1)))
		for range 2 {
			require.NoError(t, p.end(kept, p.commit))
			require.NoError(t, p.end(dropped, p.rollback))
			require.NoError(t, p.work(kept, add(1, 1)))
			assert.ErrorAs(t, p.work(dropped, add(2, 1)), new(barrierapi.Refusal))
		}
		assert.ErrorIs(t, p.end(kept, p.rollback), barrier.ErrIrreversible)
		assert.Error(t, p.end(dropped, p.commit))

		require.NoError(t, p.end("early", p.rollback))
		assert.ErrorAs(t, p.work("early", add(2, 1)), new(barrierapi.Refusal))
		assert.EqualError(t, p.work("refused", func(tx *gorm.DB) error { return errors.Join(add(2, 1)(tx), barrier.Refuse("no")) }), "refused: no")
		require.NoError(t, p.work("idle", func(*gorm.DB) error { return nil }))
		require.NoError(t, p.end("idle", p.commit))
		assert.Equal(t, []string{"11", "20"}, p.counters())
		assert.True(t, p.isFree())
	})
}

// While the first instance's connection is open, MariaDB tells the second that the XID is unknown.
func TestAnotherInstancesCommitReportsSuccessOnlyOnceItHasCommitted(t *testing.T) {
	xaAndAT(t, func(t *testing.T, p phases) {
		other := p
		other.service = openService(t, p.dsn)
		require.NoError(t, p.work("g", add(1, 1)))
		require.Eventually(t, func() bool { return other.end("g", p.commit) == nil }, books.Patience, time.Millisecond)
		assert.Equal(t, []string{"11", "20"}, p.counters())
		assert.True(t, p.isFree())
	})
}

func TestTheSweepEndsWhatTheCoordinatorHasDecidedAndNothingElse(t *testing.T) {
	xaAndAT(t, func(t *testing.T, p phases) {
		require.NoError(t, p.work("kept", add(1, 1)))
		require.NoError(t, p.work("dropped", add(2, 1)))
		require.Eventually(t, func() bool { _, asked := p.decisions.Load("dropped"); return asked }, books.Patience, books.Poll)
		assert.False(t, p.isFree())
		p.decisions.Store("kept", barrierapi.ToCommit)
		p.decisions.Store("dropped", barrierapi.ToRollBack)
		require.Eventually(t, func() bool { return p.isFree() && len(p.outside.Column("SELECT gid FROM xa_branches")) == 0 }, books.Patience, books.Poll)
		assert.Equal(t, []string{"11", "20"}, p.counters())
	})
}

func TestWritersOfOneRowWaitForTheDecisionAndDoNotBlockARollback(t *testing.T) {
	xaAndAT(t, func(t *testing.T, p phases) {
		require.NoError(t, p.work("first", add(1, 100)))
		var writers sync.WaitGroup
		started := make(chan struct{}, 100)
		for _, gid := range []string{"a", "b", "c", "d"} {
			writers.Go(func() {
				assert.NoError(t, p.work(gid, func(tx *gorm.DB) error { started <- struct{}{}; return add(1, 1)(tx) }))
				assert.NoError(t, p.end(gid, p.commit))
			})
		}
		for range 4 {
			<-started
		}
		require.NoError(t, p.end("first", p.rollback))
		writers.Wait()
		assert.Equal(t, []string{"14", "20"}, p.counters())
	})
}
