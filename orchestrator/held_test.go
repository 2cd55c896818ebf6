package orchestrator

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
)

func TestASagasLastActionAndATCCsConfirmsShareTheCommitOfTheOutcome(t *testing.T) {
	t.Parallel()
	f, service := open(t), newBranch(t, http.StatusOK)
	for kind, run := range map[string]func(gid string){
		"saga": func(gid string) {
			require.Equal(t, http.StatusOK, f.post(t, "submit", saga(gid, service.url, "a", "b")))
		},
		"tcc": func(gid string) {
			request := fields{"gid": gid, "trans_type": "tcc", "wait_result": true}
			require.Equal(t, http.StatusOK, f.post(t, "prepare", request))
			for _, id := range []string{"01", "02"} {
				branch := fields{"gid": gid, "trans_type": "tcc", "branch_id": id, "data": "a", "confirm": service.url, "cancel": service.url}
				require.Equal(t, http.StatusOK, f.post(t, "registerBranch", branch))
			}
			require.Equal(t, http.StatusOK, f.post(t, "submit", request))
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
	const firstConfirm = 1
	confirm := f.store.FindBranches(gid)[firstConfirm:]
	confirm[0].Status = "succeed"
	f.store.LockGlobalSaveBranches(gid, string(dtmapi.Prepared), confirm, firstConfirm)
	eventually(t, func() bool { return f.store.FindBranches(gid)[firstConfirm].Status == "succeed" })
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
