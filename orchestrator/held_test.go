package orchestrator

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
)

// tried prepares a TCC with two branches at url, and returns the request that submits it. DTM confirms 02 first.
func (f *fixture) tried(t *testing.T, gid, url string) fields {
	t.Helper()
	request := fields{"gid": gid, "trans_type": "tcc", "wait_result": true}
	require.Equal(t, http.StatusOK, f.post(t, "prepare", request))
	for _, id := range []string{"01", "02"} {
		branch := fields{"gid": gid, "trans_type": "tcc", "branch_id": id, "data": "a", "confirm": url, "cancel": url}
		require.Equal(t, http.StatusOK, f.post(t, "registerBranch", branch))
	}
	return request
}

func TestASagasLastActionAndATCCsConfirmsShareTheCommitOfTheOutcome(t *testing.T) {
	t.Parallel()
	f, service := open(t), newBranch(t, http.StatusOK)
	for kind, run := range map[string]func(gid string){
		"saga": func(gid string) {
			require.Equal(t, http.StatusOK, f.post(t, "submit", saga(gid, service.url, "a", "b")))
		},
		"tcc": func(gid string) {
			require.Equal(t, http.StatusOK, f.post(t, "submit", f.tried(t, gid, service.url)))
		},
	} {
		// A process that stalls writes the result by itself, so it may take more than one transaction to see this.
		eventually(t, func() bool {
			gid := newGID()
			run(gid)
			outcome, shared, succeeded := f.store.FindTransGlobalStore(gid), 0, 0
			for _, op := range f.store.FindBranches(gid) {
				if op.Status == "succeed" {
					succeeded++
				}
				if op.Status == "succeed" && op.FinishTime.Equal(*outcome.FinishTime) {
					shared++
				}
			}
			require.Equal(t, 2, succeeded, kind)
			want := map[string]int{"saga": 1, "tcc": 2}[kind]
			require.LessOrEqual(t, shared, want, kind)
			return shared == want
		})
	}
}

func TestAHeldResultIsStoredEvenIfNoOutcomeFollows(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	require.Equal(t, http.StatusOK, f.post(t, "prepare", fields{"gid": gid, "trans_type": "tcc"}))
	require.Equal(t, http.StatusOK, f.post(t, "registerBranch", fields{"gid": gid, "trans_type": "tcc", "branch_id": "01", "data": "a"}))
	confirm := f.store.FindBranches(gid)[firstConfirm:]
	confirm[0].Status = "succeed"
	f.store.LockGlobalSaveBranches(gid, string(dtmapi.Prepared), confirm, firstConfirm)
	eventually(t, func() bool { return f.store.FindBranches(gid)[firstConfirm].Status == "succeed" })
}

func TestAConfirmIsStoredWhileTheNextOneFailsOrHangs(t *testing.T) {
	t.Parallel()
	f := open(t)
	for _, hangs := range []bool{false, true} {
		gid := newGID()
		broken, mend := context.WithCancel(t.Context())
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("branch_id") == "01" && broken.Err() == nil {
				if hangs {
					<-broken.Done()
				}
				w.WriteHeader(http.StatusInternalServerError)
			}
		}))
		t.Cleanup(service.Close)
		request := f.tried(t, gid, service.URL)
		request["wait_result"] = false
		require.Equal(t, http.StatusOK, f.post(t, "submit", request))
		const sentSecond, sentFirst = 1, 3
		eventually(t, func() bool { return f.store.FindBranches(gid)[sentFirst].Status == "succeed" })
		require.Equal(t, "prepared", f.store.FindBranches(gid)[sentSecond].Status)
		require.Equal(t, dtmapi.Submitted, f.find(t, gid).Status)
		mend()
		f.await(t, gid, dtmapi.Succeed)
		require.Equal(t, "succeed", f.store.FindBranches(gid)[sentSecond].Status)
	}
}

// Whoever concludes a stopped TCC may be cancelling its branches, which a further confirm would overtake.
func TestAForceStopDuringOneConfirmKeepsTheNextFromBeingSent(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	var called record
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = called.Write([]byte(r.FormValue("branch_id") + " " + r.FormValue("op")))
		_ = f.dtm.ForceStop(t.Context(), gid) // it refuses a repeat
	}))
	t.Cleanup(service.Close)
	require.NotEqual(t, http.StatusOK, f.post(t, "submit", f.tried(t, gid, service.URL)))
	require.True(t, f.find(t, gid).ForceStopped())
	require.Equal(t, []string{"02 confirm"}, called.distinct())
}

// If the result were held, a rollback after a crash would take the waiting step for one that had never been called.
func TestAStepThatAnotherWaitsForIsStoredBeforeThatIsCalled(t *testing.T) {
	t.Parallel()
	f := open(t)
	for _, option := range []string{"concurrent", "Concurrent", `\u0063oncurrent`} {
		gid, stored := newGID(), make(chan string, 1)
		service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.FormValue("branch_id") == "01" && len(stored) == 0 {
				stored <- f.store.FindBranches(gid)[3].Status
			}
		}))
		t.Cleanup(service.Close)
		request := saga(gid, service.URL, "waits", "first")
		request["custom_data"] = `{"` + option + `":true,"orders":{"0":[1]}}`
		require.Equal(t, http.StatusOK, f.post(t, "submit", request))
		require.Equal(t, "succeed", <-stored, option)
	}
}
