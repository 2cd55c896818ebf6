package flow_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

func TestATransactionStuckAtADeadBranchEndsWithItsNewURLOrWithoutIt(t *testing.T) {
	sagaAndTCC(t, func(t *testing.T, f *fixture) {
		first, dead := f.branch("first", agrees), f.branch("dead", isDown)
		plan := f.plan(first.With("a"), dead.With("b"))
		_, err := f.Advance(f.ctx, f.gid, plan)
		var waiting *flow.UnfinishedError
		require.ErrorAs(t, err, &waiting)
		assert.Contains(t, []flow.UnfinishedError{
			{Status: dtmapi.Submitted, Step: "dead", Op: barrierapi.Action},
			{Status: dtmapi.Aborting, Step: "dead", Op: barrierapi.Cancel, Reason: `step "dead" failed: 500 Internal Server Error: down`},
		}, *waiting)

		require.NoError(t, f.Stop(f.ctx, f.gid))
		_, err = f.Conclude(f.ctx, f.gid)
		assert.EqualError(t, err, map[barrierapi.Op]string{barrierapi.Action: "compensate", barrierapi.Cancel: "cancel"}[waiting.Op]+" of dead: 500 Internal Server Error: down")
		assert.False(t, first.wasUndone(), "undos go in reverse")

		outcome, err := f.Conclude(f.ctx, f.gid, flow.Skip("dead"))
		require.NoError(t, err)
		assert.Equal(t, []any{flow.Interrupted, "dead"}, []any{outcome.Result, outcome.Step})
		assert.True(t, first.wasUndone())

		moved := f.branch("", agrees)
		again, err := f.Conclude(f.ctx, f.gid, flow.Redirect("dead", moved.URL))
		require.NoError(t, err)
		assert.Equal(t, outcome, again)
		assert.True(t, moved.wasUndone())
	})
}

func TestASubmittedTCCCannotBeStoppedAndAForceStopPastThePointOfNoReturnCommits(t *testing.T) {
	f := newFixture(t)
	first := f.branch("first", agrees)
	last := f.branch("last", func(r request) (int, string) {
		switch {
		case r.op == barrierapi.Cancel:
			return http.StatusConflict, `{"irreversible":true}`
		case r.op == barrierapi.Confirm && !r.URL.Query().Has("dtm"): // DTM's own calls
			return isDown(r)
		}
		return agrees(r)
	})
	last.PointOfNoReturn = true
	plan := flow.TCC(first.With("a"), last.With("b"))
	assert.ErrorIs(t, f.Stop(f.ctx, f.gid), flow.ErrUnknown)
	require.Error(t, f.Start(f.ctx, f.gid, plan))
	assert.ErrorIs(t, f.Stop(f.ctx, f.gid), flow.ErrCannotStop)

	require.NoError(t, f.dtm.ForceStop(f.ctx, f.gid))
	_, err := f.Run(f.ctx, f.gid, plan)
	assert.ErrorIs(t, err, flow.ErrForceStopped)
	outcome, err := f.Conclude(f.ctx, f.gid)
	require.NoError(t, err)
	assert.Equal(t, flow.Committed, outcome.Result)
	assert.False(t, first.wasUndone())
	assert.Equal(t, barrierapi.Confirm, first.asked()[1].op)
}

func TestAnEmptyRefusalInAnUndosReplyDoesNotMakeAnInterruptionARefusal(t *testing.T) {
	f := newFixture(t)
	odd := f.branch("odd", func(r request) (int, string) {
		if r.isWork() {
			return isDown(r)
		}
		return http.StatusOK, `{"refusal": {}}`
	})
	outcome, err := f.Run(f.ctx, f.gid, flow.TCC(odd.With("a")))
	require.NoError(t, err)
	assert.Equal(t, flow.Interrupted, outcome.Result)
}
