package barrier_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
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

var errOutage = errors.New("an outage, with FAILURE in its text")

func TestEachStepTakesEffectOnceHoweverOftenItArrives(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		stories := map[string][]string{"g": {f.do, f.undo}, "G": {f.do}, "g ": {f.do}} //nolint:gocritic // gids that a collation would confuse
		if f.mode == barrier.TCC {
			stories["G"] = []string{f.do, "confirm"}
		}
		for gid, steps := range stories {
			for _, op := range steps {
				var copies sync.WaitGroup
				for range 6 {
					copies.Go(func() { assert.NoError(t, f.deliver(gid, op)) })
				}
				copies.Wait()
			}
			assert.Equal(t, steps, f.effects(gid))
		}
	})
}

func TestAnActionAfterItsUndoIsRefused(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.deliver("early", f.undo))
		assert.ErrorAs(t, f.deliver("early", f.do), new(barrierapi.Refusal))
		assert.Empty(t, f.effects("early"))

		require.NoError(t, f.deliver("late", f.do))
		require.NoError(t, f.deliver("late", f.undo))
		assert.ErrorAs(t, f.deliver("late", f.do), new(barrierapi.Refusal), "with a success, DTM would go on to the next branch")
		assert.Equal(t, []string{f.do, f.undo}, f.effects("late"))
	})
}

func TestARefusalIsFinalAndWritesNothing(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		for gid, refusal := range map[string]barrierapi.Refusal{"named": {"p1": "sold_out"}, "unnamed": {}, "nil": nil} {
			require.ErrorAs(t, f.act(gid, func() error { return refusal }), new(barrierapi.Refusal))

			var again barrierapi.Refusal
			require.ErrorAs(t, f.deliver(gid, f.do), &again, "%s: the branch would accept it now", gid)
			assert.Equal(t, refusal["p1"], again["p1"])

			reply, err := f.branch.Behind(f.guard)(t.Context(), f.call(gid, f.undo))
			require.NoError(t, err)
			assert.Equal(t, &again, reply.Refusal)
			assert.Empty(t, f.effects(gid))
		}
	})
}

func TestAnErrorIsNotFinal(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		require.ErrorIs(t, f.act("g", func() error { return errOutage }), errOutage)
		require.NoError(t, f.deliver("g", f.do))
		assert.Equal(t, []string{f.do}, f.effects("g"))
	})
}

// When the action rolls back, the two that wait on its barrier row deadlock. DTM's own barrier
// lets the victim go on outside any transaction.
func TestAnUndoIsNotSkippedWhenItsActionRollsBackUnderARetry(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		const waiters = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%insert ignore%' AND id <> CONNECTION_ID()"
		for round := range 20 {
			gid := fmt.Sprint("g", round)
			var late sync.WaitGroup
			err := f.act(gid, func() error {
				late.Go(func() { _ = f.deliver(gid, f.do) })
				late.Go(func() { assert.NoError(t, f.deliver(gid, f.undo)) })
				assert.Eventually(t, func() bool { return len(f.db.Column(waiters)) == 2 }, books.Patience, 2*time.Millisecond)
				return errOutage
			})
			require.ErrorIs(t, err, errOutage)
			late.Wait()
			if effects := f.effects(gid); len(effects) > 0 {
				require.Equal(t, []string{f.do, f.undo}, effects, "round %d", round)
			}
			require.ErrorAs(t, f.deliver(gid, f.do), new(barrierapi.Refusal), "round %d", round)
		}
	})
}

func TestABranchAnswersInDTMsTermsAndOnlyToItsGIDsCredential(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		verdicts := map[string]error{"refused": barrier.Refuse("ONGOING FAILURE"), "broken": errOutage}
		handler := barrier.Handler(f.guard, barrier.Branch[payload]{Do: func(tx *gorm.DB, call barrier.Call[payload]) error {
			return errors.Join(writeDown(tx, call), verdicts[call.GID])
		}})
		const body = `{"note":"FAILURE"}`
		for _, c := range []struct {
			gid, signed, body string
			status, effects   int
		}{
			{"fine", "fine", body, http.StatusOK, 1},
			{"refused", "refused", body, http.StatusConflict, 0},
			{"broken", "broken", body, http.StatusServiceUnavailable, 0},
			{"stranger", "fine", body, http.StatusUnauthorized, 0},
			{"malformed", "malformed", `["FAILURE"]`, http.StatusBadRequest, 0},
		} {
			target := fmt.Sprintf("/?gid=%s&trans_type=%s&branch_id=01&op=%s", c.gid, f.mode, f.do)
			request, reply := httptest.NewRequest(http.MethodPost, target, strings.NewReader(c.body)), httptest.NewRecorder()
			request.Header.Set(barrierapi.CredentialHeader, barrierapi.Sign(key, c.signed))
			handler.ServeHTTP(reply, request)
			assert.Equal(t, c.status, reply.Code, c.gid)
			assert.NotRegexp(t, "FAILURE|ONGOING", reply.Body.String(), c.gid)
			assert.Len(t, f.effects(c.gid), c.effects, c.gid)
		}
	})
}
