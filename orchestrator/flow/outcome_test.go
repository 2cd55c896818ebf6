package flow_test

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

func TestAnOrdinaryDTMBranchsRefusalIsARefusalForWhoeverAsks(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]func(request) (int, string){
		"a bare 409": refuses,
		"FAILURE in a 200": func(r request) (int, string) {
			return http.StatusOK, map[bool]string{true: `{"dtm_result":"FAILURE"}`, false: "<p>fine</p>"}[r.isWork()]
		},
	} {
		t.Run(name, func(t *testing.T) {
			sagaAndTCC(t, func(t *testing.T, f *fixture) {
				first, last := f.branch("first", agrees), f.branch("last", agrees)
				outcome := f.run(first.With("a"), f.branch(`the "picky" one`, refusal).With("b"), last.With("c"))
				assert.Equal(t, `refused at the "picky" one`, outcome.String())
				assert.True(t, first.wasUndone())
				assert.False(t, slices.ContainsFunc(last.asked(), request.isWork))

				later, err := flow.New(flow.Config{DTM: f.dtm}).Conclude(f.ctx, f.gid)
				require.NoError(t, err)
				assert.Equal(t, outcome, later)
			})
		})
	}
}

func TestAnUndosBare409IsNeverACommit(t *testing.T) {
	sagaAndTCC(t, func(t *testing.T, f *fixture) {
		var mended atomic.Bool
		stubborn := func(body string) func(request) (int, string) {
			return func(r request) (int, string) {
				if r.fence && !mended.Load() {
					return http.StatusConflict, body
				}
				return refuses(r)
			}
		}
		marked, unmarked := f.branch("marked", stubborn("")), f.branch("unmarked", stubborn(`{"irreversible":true}`))
		marked.PointOfNoReturn = true
		for _, branch := range []*standIn{marked, unmarked} {
			mended.Store(false)
			f.gid += branch.Name
			_ = f.Start(f.ctx, f.gid, f.plan(branch.With("a")))
			f.await(dtmapi.Failed)
			_, err := f.Advance(f.ctx, f.gid, f.plan(branch.With("a")))
			var failed *flow.UndoError
			require.ErrorAs(t, err, &failed)
			assert.Equal(t, branch.Name, failed.Step)
			mended.Store(true)
			assert.Equal(t, flow.Refused, f.run(branch.With("a")).Result)
		}
	})
}

func TestABranchGetsItsOwnSecretsAndNobodyElseDoes(t *testing.T) {
	sagaAndTCC(t, func(t *testing.T, f *fixture) {
		own, other := f.branch("own", agrees), f.branch("other", func(r request) (int, string) {
			if r.fence {
				return http.StatusBadGateway, ""
			}
			return refuses(r)
		})
		own.Secret = "its own"
		other.URL = strings.Replace(other.URL, "://", "://user:hunter2@", 1)
		plan := f.plan(own.With("a"), other.With("b"))
		startErr := f.Start(f.ctx, f.gid, plan)
		f.await(dtmapi.Failed)
		_, undoErr := f.Advance(f.ctx, f.gid, plan)
		stored, err := f.dtm.Find(f.ctx, f.gid)
		require.NoError(t, err)
		require.NotEmpty(t, stored.RollbackReason)
		assert.NotContains(t, startErr.Error()+undoErr.Error()+stored.RollbackReason, "hunter2")

		for _, asked := range own.asked() {
			assert.Equal(t, barrierapi.Sign("its own", f.gid), asked.URL.Query().Get(barrierapi.CredentialParameter))
			assert.Empty(t, asked.Header.Get("Authorization"), "DTM's token")
		}
		for _, asked := range other.asked() {
			_, password, _ := asked.BasicAuth()
			assert.Equal(t, "hunter2", password)
			assert.Equal(t, barrierapi.Sign(branchSecret, f.gid), asked.Header.Get(barrierapi.CredentialHeader))
			assert.False(t, asked.URL.Query().Has(barrierapi.CredentialParameter))
		}
	})
}

func TestATryMayTakeLongerThanOtherCalls(t *testing.T) {
	f := newFixture(t)
	f.plan = flow.TCC
	slow := f.branch("slow", func(r request) (int, string) {
		if r.isWork() {
			time.Sleep(4500 * time.Millisecond)
		}
		return agrees(r)
	})
	assert.Equal(t, flow.Committed, f.run(slow.With("a")).Result)
}

func TestAFailedTryInterruptsAndSaysWhereAndWhy(t *testing.T) {
	f := newFixture(t)
	f.plan = flow.TCC
	broken := f.branch("broken", func(r request) (int, string) {
		if r.isWork() {
			return isDown(r)
		}
		return agrees(r)
	})
	assert.Equal(t, "interrupted at broken: 500 Internal Server Error: down", f.run(f.branch("first", agrees).With("a"), broken.With("b")).String())
}

func TestATryThatIsTurnedAwayBecauseOfItsCancelIsNoRefusal(t *testing.T) {
	f := newFixture(t)
	f.plan = flow.TCC
	cancelled, answered := make(chan struct{}, 9), make(chan struct{})
	late := f.branch("late", func(r request) (int, string) {
		if !r.isWork() {
			cancelled <- struct{}{}
			<-answered // DTM stays at aborting, where an abort can still replace its reason
			return agrees(r)
		}
		go func() { _ = f.dtm.Abort(f.ctx, f.gid, "tcc", "Timeout after 10 seconds") }()
		<-cancelled
		return refuses(r)
	})
	require.Error(t, f.Start(f.ctx, f.gid, flow.TCC(late.With("a"))))
	close(answered)
	assert.Equal(t, "interrupted at late: Timeout after 10 seconds", f.run(late.With("a")).String())
}

func TestWhatCanNeverRunIsRefusedAtOnce(t *testing.T) {
	f := newFixture(t)
	branch := f.branch("branch", agrees)
	fine, final := branch.With("a"), branch.With("a")
	final.PointOfNoReturn = true
	for cause, plan := range map[string]flow.Plan{
		"1 to 99 steps":  flow.Saga(),
		"needs a Name":   flow.Saga(flow.Branch[int]{URL: branch.URL}.With(1)),
		"http://":        flow.Saga(flow.Branch[int]{Name: "n", URL: "bank/debit"}.With(1)),
		"the payload":    flow.Saga(flow.Branch[func()]{Name: "n", URL: branch.URL}.With(func() {})),
		"stores 65535":   flow.Saga(branch.With(strings.Repeat("x", 1<<16))),
		"must come last": flow.Saga(final, fine),
	} {
		_, err := f.Run(f.ctx, f.gid, plan)
		assert.ErrorIs(t, err, flow.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
	for _, gid := range []string{"a;b", "a\xff"} {
		_, err := f.Run(f.ctx, gid, flow.Saga(fine))
		assert.ErrorIs(t, err, flow.ErrInvalid)
	}
	_, err := flow.New(flow.Config{DTM: dtmapi.Client{URL: f.dtm.URL, Token: "wrong"}}).Run(f.ctx, f.gid, flow.Saga(fine))
	assert.ErrorIs(t, err, dtmapi.ErrMisconfigured)
	assert.Empty(t, branch.asked())
}

// DTM's packages set up a logger and an HTTP client when they are imported.
func TestTheLibraryLinksNoPartOfDTMAndNoRedisClient(t *testing.T) {
	t.Parallel()
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "seckill/barrier-sql").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "gorm.io/gorm")
	assert.NotRegexp(t, "dtm-labs|redis|dtmlog", string(packages))
}
