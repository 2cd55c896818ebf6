package orchestrator

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// waitingRoom is a branch that answers nobody until some number of calls wait at once.
type waitingRoom struct {
	url     string
	waiting *atomic.Int64
}

func newWaitingRoom(t *testing.T, quorum int64) waitingRoom {
	var waiting atomic.Int64
	full := make(chan struct{})
	admit := sync.OnceFunc(func() { close(full) })
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a caller leave
		if waiting.Add(1) >= quorum {
			admit()
		}
		defer waiting.Add(-1)
		select {
		case <-full:
		case <-r.Context().Done():
		}
	})
	t.Cleanup(admit)
	return waitingRoom{url, &waiting}
}

func TestRecoveryRunsTransactionsSideBySide(t *testing.T) {
	t.Parallel()
	f, gate, room := open(t), newBranch(t, http.StatusServiceUnavailable), newWaitingRoom(t, 4)
	gids := []string{newGID(), newGID(), newGID(), newGID(), newGID(), newGID()}
	for _, gid := range gids {
		request := saga(gid, "", "a", "b")
		request["steps"] = []fields{{"action": gate.url}, {"action": room.url}}
		f.post(t, "submit", request)
	}
	gate.status.Store(http.StatusOK) // from here on, only recovery calls
	for _, gid := range gids {
		f.await(t, gid, dtmapi.Succeed)
	}
}

func TestRetryIntervalDoesNotGrowInALongOutage(t *testing.T) {
	t.Parallel()
	f, gid, service := open(t), newGID(), newBranch(t, http.StatusServiceUnavailable)
	f.post(t, "submit", saga(gid, service.url, "a"))
	eventually(t, func() bool { return len(service.lines()) >= 3 })
	transaction := f.find(t, gid)
	require.EqualValues(t, retrySeconds, transaction.NextCronInterval)
	require.LessOrEqual(t, time.Until(*transaction.NextCronTime), retrySeconds*time.Second)
	service.status.Store(http.StatusOK)
	f.await(t, gid, dtmapi.Succeed)
}

// Not parallel: RetryAll would wake the other tests' transactions.
func TestRetryWakesATransactionThatAskedForALongInterval(t *testing.T) {
	f := open(t)
	for name, retry := range map[string]func(gid string) error{
		"one": func(gid string) error { return f.dtm.RetryNow(t.Context(), gid) },
		"all": func(string) error {
			count, err := f.dtm.RetryAll(t.Context())
			require.Positive(t, count)
			return err
		},
	} {
		gid, service := newGID()+"'s "+name, newBranch(t, http.StatusServiceUnavailable)
		request := saga(gid, service.url, "a")
		request["retry_interval"] = 3600
		f.post(t, "submit", request)
		require.Greater(t, time.Until(*f.find(t, gid).NextCronTime), 50*time.Minute)
		service.status.Store(http.StatusOK)
		require.NoError(t, retry(gid))
		f.await(t, gid, dtmapi.Succeed)
	}
}

func TestAbandonedTCCIsCancelled(t *testing.T) {
	t.Parallel()
	f, gid, service := open(t), newGID(), newBranch(t, 200)
	require.Equal(t, http.StatusOK, f.post(t, "prepare", fields{"gid": gid, "trans_type": "tcc", "timeout_to_fail": 3}))
	require.Equal(t, http.StatusOK, f.post(t, "registerBranch", fields{
		"gid": gid, "trans_type": "tcc", "branch_id": "01", "data": "a", "confirm": service.url, "cancel": service.url,
	}))
	f.await(t, gid, dtmapi.Failed)
	require.Equal(t, []string{"01 cancel a"}, service.distinct())
	require.False(t, f.find(t, gid).ForceStopped())
}

func TestAHangingBranchDoesNotHoldUpTheRecoveryOfOthers(t *testing.T) {
	t.Parallel()
	f, room, healthy := open(t), newWaitingRoom(t, 1000), newBranch(t, 200)
	// These are stored as a crash leaves them. A call to the room hangs for longer than the test's patience.
	abandon := func(url string) string {
		global := finishedSaga(newGID())
		global.Status, global.Protocol, global.Options = "submitted", "http", `{"request_timeout":100}`
		global.TransType = "msg" // unlike a saga, it keeps its worker for as long as a call hangs
		op := storage.TransBranchStore{Gid: global.Gid, BranchID: "01", Op: "action", Status: "prepared", URL: url + "?for=" + global.Gid}
		require.NoError(t, f.store.MaySaveNewTrans(global, []storage.TransBranchStore{op}))
		return global.Gid
	}
	for range 2 * maxRecoveriesPerLane {
		gid := abandon(room.url)
		t.Cleanup(func() { _ = f.dtm.ForceStop(context.Background(), gid) })
	}
	eventually(t, func() bool { return room.waiting.Load() >= maxRecoveriesPerLane })
	f.await(t, abandon(healthy.url), dtmapi.Succeed)
	require.EqualValues(t, maxRecoveriesPerLane, room.waiting.Load())
}
