package orchestrator

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
)

// finishedSaga is a transaction that recovery leaves alone.
func finishedSaga(gid string) *storage.TransGlobalStore {
	global := &storage.TransGlobalStore{Gid: gid, TransType: "saga", Status: "succeed", NextCronTime: new(time.Now())}
	global.CreateTime = global.NextCronTime
	return global
}

// secondStore is what another orchestrator on the same database has.
func (f *fixture) secondStore(t *testing.T) *store {
	s, err := openStore(t.Context(), f.dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.close() })
	return s
}

// together makes the writes arrive as one group, and returns their verdicts.
func together(t *testing.T, s *store, writes ...write) (verdicts []error) {
	members, err := s.writes.DoAll(t.Context(), writes)
	require.NoError(t, err)
	for _, member := range members {
		verdicts = append(verdicts, member.Err)
	}
	return verdicts
}

func TestWritesOfOneKindShareAStatementAndACommit(t *testing.T) {
	t.Parallel()
	f, scripts := open(t), map[*script]int{}
	var writes []write
	for range 20 {
		global := finishedSaga(newGID())
		require.NoError(t, f.store.MaySaveNewTrans(global, nil))
		writes = append(writes, write{gid: global.Gid, plan: func(changes *script, row lockedRow) error {
			changes.statement(changeStatus, "failed", changes.now, "shared", "").addRow(row.id)
			scripts[changes] = len(changes.statements)
			return nil
		}})
	}
	require.Equal(t, make([]error, 20), together(t, f.secondStore(t), writes...))
	require.Len(t, scripts, 1)
	for _, statements := range scripts {
		require.Equal(t, 1, statements)
	}
	for _, w := range writes {
		require.Equal(t, "shared", f.find(t, w.gid).RollbackReason)
	}
}

func TestEachWriteInAGroupHasItsOwnVerdict(t *testing.T) {
	t.Parallel()
	f, gids := open(t), []string{newGID(), newGID(), newGID()}
	move := func(gid, to string) write {
		return write{gid: gid, plan: whileStatus("succeed", func(changes *script, row lockedRow) error {
			changes.statement(changeStatus, to, changes.now, "", "").addRow(row.id)
			return nil
		})}
	}
	for _, gid := range gids {
		require.NoError(t, f.store.MaySaveNewTrans(finishedSaga(gid), nil))
	}
	verdicts := together(t, f.secondStore(t),
		move(gids[0], "failed"), move(gids[0], "second"), move(gids[1], strings.Repeat("long", 9)), move(gids[2], "failed"))
	require.NoError(t, verdicts[0])
	require.ErrorIs(t, verdicts[1], storage.ErrNotFound, "the second write for a gid sees the first")
	require.ErrorContains(t, verdicts[2], "too long")
	require.NoError(t, verdicts[3])
	for i, want := range []dtmapi.Status{dtmapi.Failed, dtmapi.Succeed, dtmapi.Failed} {
		require.Equal(t, want, f.find(t, gids[i]).Status)
	}
}

func TestOfTwoInstancesOneStoresAGIDAndOneMovesItOn(t *testing.T) {
	t.Parallel()
	f, prefix := open(t), newGID()
	var stored, moved atomic.Int64
	var racers sync.WaitGroup
	for _, s := range []*store{f.store, f.secondStore(t)} {
		for i := range 50 {
			racers.Go(func() {
				global := finishedSaga(prefix + strconv.Itoa(i))
				if err := s.MaySaveNewTrans(global, nil); err == nil {
					stored.Add(1)
				} else {
					assert.ErrorIs(t, err, storage.ErrUniqueConflict)
				}
				if err := dtmimp.CatchP(func() { s.ChangeGlobalStatus(global, "failed", nil, true) }); err == nil {
					moved.Add(1)
				} else {
					assert.ErrorIs(t, err, storage.ErrNotFound)
				}
			})
		}
	}
	racers.Wait()
	require.Equal(t, []int64{50, 50}, []int64{stored.Load(), moved.Load()})
}

func TestARowThatAnotherInstanceHoldsDelaysOnlyItsOwnWrite(t *testing.T) {
	t.Parallel()
	f, held := open(t), finishedSaga(newGID())
	require.NoError(t, f.store.MaySaveNewTrans(held, nil))
	frozen := f.store.db.WithContext(context.Background()).Begin()
	defer frozen.Rollback()
	require.NoError(t, frozen.Exec("UPDATE trans_global SET result = 'held' WHERE gid = ?", held.Gid).Error)
	nothing := func(*script, lockedRow) error { return nil }
	verdicts := together(t, f.secondStore(t), write{gid: held.Gid, plan: nothing}, write{gid: newGID(), plan: nothing})
	require.Error(t, verdicts[0])
	require.NoError(t, verdicts[1])

	committed := make(chan error, 1)
	time.AfterFunc(100*time.Millisecond, func() { committed <- frozen.Commit().Error })
	f.store.ChangeGlobalStatus(held, "failed", nil, true)
	require.NoError(t, <-committed)
	require.Equal(t, dtmapi.Failed, f.find(t, held.Gid).Status)
}

func TestASagaTakesNoStepUntilTheOneBeforeIsStored(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()+flaky
	var calls record
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = calls.Write([]byte(r.FormValue("branch_id") + " with the first " + f.store.FindBranches(gid)[1].Status))
	})
	f.cutsLeft.Store(3)
	f.post(t, "submit", saga(gid, url, "a", "b"))
	f.await(t, gid, dtmapi.Succeed)
	require.Zero(t, f.cutsLeft.Load())
	require.Equal(t, []string{"01 with the first prepared", "02 with the first succeed"}, calls.distinct())
}
