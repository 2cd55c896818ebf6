package settle_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/lab/faults"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
	"seckill/stack/rig"
	"seckill/stock-svc/stockapi"
)

func TestASlowHoldCannotReviveAFailedSaga(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		_, release := f.holdFirst(func(call faults.Call) bool { return isAction(call, rig.Stock) })
		sealed := f.seal("li")
		f.leave(0)
		wait := f.start(sealed)
		require.Eventually(t, func() bool { return len(f.Stock.Column("SELECT gid FROM barrier WHERE refusal IS NOT NULL")) > 0 },
			books.Patience, books.Poll, "DTM's retry overtakes the first delivery, and is refused")
		f.leave(1)
		assert.Equal(t, http.StatusConflict, release())
		wait()
		assert.Equal(t, []string{"sold_out"}, f.told("li"))
		f.Agree(f.sale, 0)
	}, batch.Saga)
}

// stallBetweenTries runs a TCC whose settler stops after the stock's try. wake returns the status of its late second try.
func (f *fixture) stallBetweenTries(sealed gate.Batch) (wake func() int) {
	caught, release := f.holdFirst(func(call faults.Call) bool { return isAction(call, rig.Order) })
	var stalled sync.WaitGroup
	stalled.Go(func() { assert.Error(f.t, purchase.New(f.flows).Start(f.ctx, sealed.GID, sealed.Purchases)) })
	caught()
	require.Equal(f.t, []string{"frozen"}, f.Stock.Column("SELECT state FROM holds"))
	return func() int {
		defer stalled.Wait()
		return release()
	}
}

func TestAnAdoptedTCCIsAbortedAndRunAgain(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li")
		wake := f.stallBetweenTries(sealed)
		f.settle(adopted(sealed))
		assert.Equal(t, http.StatusConflict, wake())
		f.Agree(f.sale, 1)
		assert.Equal(t, []string{sealed.GID + ".r"}, f.Orders.Column("SELECT gid FROM orders"))
	}, batch.TCC)
}

func TestTheSettlerCancelsTheBranchesThatDTMsTimeoutMissed(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li")
		wake := f.stallBetweenTries(sealed)
		books.Connect(t, f.stack.DTMDSN).Change("UPDATE trans_global SET status = 'failed', rollback_reason = 'Timeout after 10 seconds'")
		f.settle(adopted(sealed))
		assert.Equal(t, http.StatusConflict, wake())
		assert.Equal(t, []string{"ordered"}, f.told("li"))
		f.Agree(f.sale, 1)
	}, batch.TCC)
}

func TestALostReplyAtAnyStepChangesNothing(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		var lost sync.Map
		f.network.SetRule(func(call faults.Call) faults.Fault {
			_, already := lost.LoadOrStore(call.Op, true)
			return faults.Fault{DropReply: !already && (call.Branch() || call.Op == "submit")}
		})
		f.settle(f.seal("li", "wu"))
		assert.Equal(t, []string{"ordered", "ordered"}, f.told("li", "wu"))
		f.Agree(f.sale, 2)
	})
}

func TestAForceStoppedBatchIsParkedUntilItIsRepaired(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li")
		f.network.SetRule(func(call faults.Call) faults.Fault {
			return faults.Fault{DropRequest: call.GID == sealed.GID && call.Role == rig.Order && call.Op != "try" && !call.Fence}
		})
		wait := f.start(sealed)
		require.Eventually(t, func() bool {
			found, _ := f.stack.DTM.Find(f.ctx, sealed.GID)
			return found.Status == "submitted" && len(f.Stock.Column("SELECT id FROM holds WHERE sale_id = ?", f.sale)) == 1
		}, books.Patience, books.Poll)
		require.NoError(t, f.stack.DTM.ForceStop(f.ctx, sealed.GID))
		wait()

		f.settle(f.seal("wu"))
		assert.Equal(t, []string{"queued", "ordered"}, f.told("li", "wu"), "the sale goes on without it")
		open, err := f.gate.Queue.BatchesOf(f.ctx, f.sale)
		require.NoError(t, err)
		require.Len(t, open, 1)
		assert.Equal(t, []any{sealed.GID, gate.Parked}, []any{open[0].GID, open[0].State})

		require.NoError(t, f.settler().Resume(f.ctx, open[0], ""))
		f.settle(f.seal())
		assert.Equal(t, []string{"ordered"}, f.told("li"))
		f.Agree(f.sale, 2)
	})
}

func TestABatchFromBeforeAWipeCannotLandAfterTheRebuild(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		early := f.seal("li", "wu")
		f.wipe()
		again := f.seal("li")
		f.settle(early)
		f.Agree(f.sale, 0)
		assert.Equal(t, []string{"queued", ""}, f.told("li", "wu"))
		f.settle(again)
		assert.Equal(t, []string{idOf(f.sale, "li")}, f.Agree(f.sale, 1))
	})
}

func TestAPurchaseThatAnotherTransactionHasWaitsForItsOutcome(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		caught, release := f.holdFirst(func(call faults.Call) bool { return isAction(call, rig.Order) })
		sealed := f.seal("li")
		other := sealed
		other.GID += "-other" // as after a failover of Redis that has lost the record of a batch
		waitForOther := f.start(other)
		caught()
		wait := f.start(sealed)
		require.Eventually(t, func() bool {
			return len(f.Stock.Column("SELECT gid FROM barrier WHERE gid = ? AND refusal IS NOT NULL", sealed.GID)) > 0
		}, books.Patience, books.Poll)
		release()
		wait()
		assert.Len(t, f.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND status = 'unpaid'", f.sale), 1, "by the time the buyer hears of it")
		assert.Equal(t, []string{"ordered"}, f.told("li"))
		waitForOther()
		f.Agree(f.sale, 1)
	})
}

func TestAFailureFromBeforeAWipeCannotLandAfterTheRebuild(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		caught, release := f.holdFirst(func(call faults.Call) bool { return call.Path == string(stockapi.Fail) })
		early := f.seal("li")
		f.leave(0)
		wait := f.start(early)
		caught()
		f.leave(1)
		f.wipe()
		again := f.seal("li")
		release()
		wait()
		assert.Empty(t, f.Stock.Column("SELECT state FROM holds WHERE sale_id = ?", f.sale))
		f.settle(again)
		assert.Equal(t, []string{"ordered"}, f.told("li"))
	})
}

func TestATryThatTakesLongerThanACallBetweenRolesStillEnds(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.network.SetRule(func(call faults.Call) faults.Fault {
			if isAction(call, rig.Order) {
				return faults.Fault{Delay: rpc.Timeout + 500*time.Millisecond}
			}
			return faults.Fault{}
		})
		sealed := f.seal("li")
		f.settle(sealed)
		assert.Equal(t, []string{sealed.GID}, f.Orders.Column("SELECT gid FROM orders WHERE status = 'unpaid'"))
	}, batch.TCC)
}

func TestASettlersOwnStopNeedsNoRepairEvenIfRedisHasForgottenIt(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li")
		f.network.SetRule(func(call faults.Call) faults.Fault {
			return faults.Fault{DropRequest: call.GID == sealed.GID && isAction(call, rig.Order)}
		})
		transactions := purchase.New(f.flows)
		require.Error(t, transactions.Start(f.ctx, sealed.GID, sealed.Purchases))
		require.NoError(t, transactions.Stop(f.ctx, sealed.GID))
		f.settle(adopted(sealed))
		assert.Equal(t, []string{"ordered"}, f.told("li"))
		f.Agree(f.sale, 1)
	}, batch.Saga)
}

func TestATransactionThatHasLostItsBatchAndWaitsForABranchDoesNotHoldItsPurchasesForGood(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li")
		lost := sealed.GID + "-lost"
		branch := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("gid") == lost && r.URL.Query().Get("op") == "action" {
				w.WriteHeader(http.StatusInternalServerError)
			}
			_, _ = io.WriteString(w, `{"refusal": {}}`) // This says that it has refused nobody.
		}))
		defer branch.Close()
		f.flows.Added = map[string]string{"li": branch.URL}
		require.Error(t, purchase.New(f.flows).Start(f.ctx, lost, sealed.Purchases))
		f.settle(sealed)
		assert.Equal(t, []string{"ordered"}, f.told("li"))
		f.Agree(f.sale, 1)
	}, batch.Saga)
}
