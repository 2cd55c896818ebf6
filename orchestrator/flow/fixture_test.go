package flow_test

import (
	"context"
	"crypto/rand"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/stack/stacktest"
)

const (
	branchSecret = "the branch secret"
	patience     = time.Minute
	poll         = 50 * time.Millisecond
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // these tests mostly wait for DTM's next retry
	stacktest.Main(m)
}

// fixture is a caller, with a gid that no other test has.
type fixture struct {
	*flow.Client
	t    *testing.T
	ctx  context.Context
	dtm  dtmapi.Client
	gid  string
	plan func(...flow.Step) flow.Plan
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	dtm := dtmapi.Client{URL: os.Getenv("FLOW_TEST_DTM_URL")} // an unmodified DTM, under `make test-outside`
	if dtm.URL == "" {
		dtm = stacktest.PackageStack(t).DTM
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return &fixture{Client: flow.New(flow.Config{DTM: dtm, BranchSecret: branchSecret}), t: t, ctx: ctx, dtm: dtm, gid: rand.Text()}
}

func sagaAndTCC(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	t.Parallel()
	for name, plan := range map[string]func(...flow.Step) flow.Plan{"saga": flow.Saga, "tcc": flow.TCC} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.plan = plan
			test(t, f)
		})
	}
}

// request is what a stand-in branch was asked.
type request struct {
	*http.Request
	op    barrierapi.Op
	fence bool
}

func (r request) isWork() bool { return r.op == barrierapi.Action || r.op == barrierapi.Try }

// standIn is a branch that is not built on package barrier.
type standIn struct {
	flow.Branch[string]
	mutex    sync.Mutex
	requests []request
}

func (f *fixture) branch(name string, answer func(request) (status int, body string)) *standIn {
	branch := &standIn{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked := request{Request: r, op: barrierapi.Op(r.URL.Query().Get("op")), fence: r.URL.Query().Has(barrierapi.FenceParameter)}
		branch.mutex.Lock()
		branch.requests = append(branch.requests, asked)
		branch.mutex.Unlock()
		status, body := answer(asked)
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	f.t.Cleanup(server.Close)
	branch.Branch = flow.Branch[string]{Name: name, URL: server.URL}
	return branch
}

func (s *standIn) asked() []request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

func (s *standIn) wasUndone() bool {
	for _, asked := range s.asked() {
		if asked.op.IsUndo() {
			return true
		}
	}
	return false
}

func agrees(request) (int, string) { return http.StatusOK, "" }

func isDown(request) (int, string) { return http.StatusInternalServerError, "down" }

func refuses(r request) (int, string) {
	if r.isWork() {
		return http.StatusConflict, ""
	}
	return http.StatusOK, ""
}

func (f *fixture) run(steps ...flow.Step) flow.Outcome {
	f.t.Helper()
	outcome, err := f.Run(f.ctx, f.gid, f.plan(steps...))
	require.NoError(f.t, err)
	return outcome
}

func (f *fixture) await(status dtmapi.Status) {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		found, _ := f.dtm.Find(f.ctx, f.gid)
		return found.Status == status
	}, patience, poll)
}
