package orchestrator

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
)

func TestSecondSubmitCannotSkipTheSecondPhase(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"tcc", "xa"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f, gid, service := open(t), newGID(), newBranch(t, http.StatusServiceUnavailable)
			request := fields{"gid": gid, "trans_type": kind, "wait_result": true}
			require.Equal(t, http.StatusOK, f.post(t, "prepare", request))
			require.Equal(t, http.StatusOK, f.post(t, "registerBranch", fields{
				"gid": gid, "trans_type": kind, "branch_id": "01", "data": "a",
				"confirm": service.url, "cancel": service.url, "url": service.url,
			}))
			for range 2 {
				require.NotEqual(t, http.StatusOK, f.post(t, "submit", request))
				require.Equal(t, dtmapi.Submitted, f.find(t, gid).Status)
			}
			service.status.Store(http.StatusOK)
			f.await(t, gid, dtmapi.Succeed)
		})
	}
}

func TestNoBranchRunsForATransactionThatWasNotStored(t *testing.T) {
	t.Parallel()
	for name, payload := range map[string]string{"failed commit": doomed, "failed insert": strings.Repeat("x", 70_000)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, gid, service := open(t), newGID(), newBranch(t, 200)
			require.Equal(t, http.StatusInternalServerError, f.post(t, "submit", saga(gid, service.url, payload)))
			require.Empty(t, service.lines())
			require.Equal(t, dtmapi.Unknown, f.find(t, gid).Status)
		})
	}
}

func TestGIDRunsOnceAndOnlyItsExactSpellingIsTaken(t *testing.T) {
	t.Parallel()
	f, gid, service := open(t), newGID(), newBranch(t, 200)
	require.Equal(t, http.StatusOK, f.post(t, "submit", saga(gid, service.url, "first")))
	require.Equal(t, http.StatusConflict, f.post(t, "submit", saga(gid, service.url, "repeat")))
	require.Equal(t, http.StatusOK, f.post(t, "submit", saga(strings.ToUpper(gid), service.url, "upper")))
	require.Equal(t, http.StatusOK, f.post(t, "submit", saga(gid+" ", service.url, "space")))
	require.Equal(t, []string{"01 action first", "01 action upper", "01 action space"}, service.distinct())
}

// Not parallel: a group that another test makes fail is sent again.
func TestPayloadGoesToTheDatabaseOnce(t *testing.T) {
	f, before := open(t), shared.tracedSent.Load()
	require.Equal(t, http.StatusOK, f.post(t, "submit", saga(newGID(), newBranch(t, 200).url, traced, traced)))
	require.EqualValues(t, 1, f.tracedSent.Load()-before)
}

func TestEachOpGetsItsOwnPayloadBackFromTheStore(t *testing.T) {
	t.Parallel()
	f, gid, service := open(t), newGID(), newBranch(t, http.StatusServiceUnavailable)
	f.post(t, "submit", saga(gid, service.url, "a", "a", "", "", "\u00ff", "a"))
	service.status.Store(http.StatusOK)
	f.await(t, gid, dtmapi.Succeed)
	require.Equal(t, []string{"01 action a", "02 action a", "03 action", "04 action", "05 action \u00ff", "06 action a"}, service.distinct())
	detail, err := f.dtm.Query(t.Context(), gid)
	require.NoError(t, err)
	require.Equal(t, "compensate \u00ff", detail.Ops[8].Op+" "+string(detail.Ops[8].Payload))
	for _, op := range detail.Ops {
		require.Equal(t, op.Op == "action", op.Status == dtmapi.Succeed, "an op's status is stored before the outcome")
	}
}

func TestStoredTransactionCarriesNoPayloadIntoLogLines(t *testing.T) {
	t.Parallel()
	global := finishedSaga(newGID())
	global.Payloads = []string{"bulky"}
	require.NoError(t, open(t).store.MaySaveNewTrans(global, nil))
	require.NotContains(t, global.String(), "bulky")
}

func TestOpIsNotRecordedOnceItsTransactionHasMovedOn(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	f.post(t, "submit", saga(gid, newBranch(t, http.StatusServiceUnavailable).url, "a"))
	require.NoError(t, f.dtm.ForceStop(t.Context(), gid))
	require.True(t, f.find(t, gid).ForceStopped())
	late := []storage.TransBranchStore{{Gid: gid, BranchID: "01", Op: "action", Status: "succeed"}}
	require.PanicsWithError(t, storage.ErrNotFound.Error(), func() { f.store.LockGlobalSaveBranches(gid, "submitted", late, 1) })
	require.Equal(t, "prepared", f.store.FindBranches(gid)[1].Status)
}

func TestStoreErrorInAConcurrentMessageDoesNotEndTheProcess(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	// The force stop makes the store refuse the branch's result.
	url := serve(t, func(http.ResponseWriter, *http.Request) { _ = f.dtm.ForceStop(t.Context(), gid) })
	require.Equal(t, http.StatusInternalServerError, f.post(t, "submit", fields{
		"gid": gid, "trans_type": "msg", "wait_result": true, "concurrent": true,
		"steps": []fields{{"action": url}}, "payloads": []string{"a"},
	}))
}

func TestListByTimePagesThroughEachTransactionOnce(t *testing.T) {
	t.Parallel()
	f, prefix := open(t), newGID()
	start := time.Now().AddDate(1, 0, 0).Add(rand.N(1e6 * time.Hour)).Truncate(time.Second)
	for i, seconds := range []int{-1, 2, 1, 1, 1, 0, 3} { // out of order, and with ties
		row := storage.TransGlobalStore{Gid: prefix + strconv.Itoa(i), Status: "succeed"}
		row.CreateTime = new(start.Add(time.Duration(seconds) * time.Second))
		require.NoError(t, f.store.db.Create(&row).Error)
	}
	var listed string
	filter := dtmapi.Filter{Status: dtmapi.Succeed, From: start, Until: start.Add(2 * time.Second), Limit: 2}
	for more := true; more; more = filter.Position != "" {
		page, err := f.dtm.List(t.Context(), filter)
		require.NoError(t, err)
		for _, transaction := range page.Transactions {
			listed += strings.TrimPrefix(transaction.GID, prefix)
		}
		filter.Position = page.Next
	}
	require.Equal(t, "14325", listed)
}

func TestRetentionDeletesOnlyWhatFinishedLongAgo(t *testing.T) {
	t.Parallel()
	f, longAgo := open(t), time.Now().AddDate(-1, 0, 0)
	old, justFinished, unfinished := newGID(), newGID(), newGID()
	f.post(t, "submit", saga(justFinished, newBranch(t, 200).url, "a"))
	f.post(t, "prepare", fields{"gid": unfinished, "trans_type": "tcc", "timeout_to_fail": 1 << 30})
	f.post(t, "submit", saga(old, serve(t, refusing), "a"))
	f.await(t, old, dtmapi.Failed)
	db := f.store.db
	require.NoError(t, db.Exec("UPDATE trans_global SET create_time = ? WHERE gid IN (?, ?, ?)", longAgo, old, justFinished, unfinished).Error)
	require.NoError(t, db.Exec("UPDATE trans_global SET update_time = ? WHERE gid IN (?, ?)", longAgo, old, unfinished).Error)
	many := make([]storage.TransGlobalStore, 2*purgeStep+1)
	for i := range many {
		many[i].Gid, many[i].Status, many[i].CreateTime, many[i].UpdateTime = old+newGID(), "succeed", &longAgo, &longAgo
	}
	require.NoError(t, db.Create(many).Error)
	rowsOfOld := func() (counts []int64) {
		for _, table := range []string{"trans_global", "trans_branch_op", "branch_failures"} {
			var count int64
			require.NoError(t, db.Table(table).Where("gid LIKE ?", old+"%").Count(&count).Error)
			counts = append(counts, count)
		}
		return counts
	}
	require.Equal(t, []int64{2*purgeStep + 2, 2, 1}, rowsOfOld())

	require.NoError(t, f.store.purge(t.Context(), time.Now().Add(-time.Hour)))
	require.Equal(t, []int64{0, 0, 0}, rowsOfOld())
	require.Equal(t, dtmapi.Succeed, f.find(t, justFinished).Status)
	require.Equal(t, dtmapi.Prepared, f.find(t, unfinished).Status)
}

func TestARollbackThatIsCutShortIsToldFromOneThatEnded(t *testing.T) {
	t.Parallel()
	f, cutShort, ended := open(t), newGID(), newGID()
	f.post(t, "submit", saga(ended, serve(t, refusing), "a"))
	f.post(t, "submit", saga(cutShort, newBranch(t, http.StatusConflict).url, "a"))
	f.await(t, ended, dtmapi.Failed)
	f.await(t, cutShort, dtmapi.Aborting)
	require.NoError(t, f.dtm.ForceStop(t.Context(), cutShort))
	require.ErrorContains(t, f.dtm.ForceStop(t.Context(), ended), "409")
	require.True(t, f.find(t, cutShort).ForceStopped())
	require.False(t, f.find(t, ended).ForceStopped())
}
