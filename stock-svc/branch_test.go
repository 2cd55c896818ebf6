package stocksvc_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

func (s *stock) deliverTwiceAtOnce(gid, op string, purchases batch.Batch) {
	var copies sync.WaitGroup
	for range 2 {
		copies.Go(func() { assert.Equal(s.t, http.StatusOK, s.deliver(gid, op, purchases)) })
	}
	copies.Wait()
}

func TestRepeatedDeliveriesTakeAndReturnUnitsOnce(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s *stock) {
		kept, undone := s.batch("aa"), s.batch("b", "ccc")
		s.deliverTwiceAtOnce("kept", s.do, kept)
		if s.sale.Mode == batch.TCC {
			assert.Equal(t, "8/10 aa:frozen", s.rows())
			s.deliverTwiceAtOnce("kept", "confirm", kept)
		}
		s.deliverTwiceAtOnce("undone", s.do, undone)
		assert.Contains(t, s.rows(), "4/10 aa:held b:")
		s.deliverTwiceAtOnce("undone", s.undo, undone)
		assert.Equal(t, http.StatusConflict, s.deliver("undone", s.do, undone))
		assert.Equal(t, "8/10 aa:held", s.rows())
	})
}

func TestTwoUndosBeforeTheirActionLeaveNothingTaken(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s *stock) {
		for round := range 10 {
			gid := fmt.Sprint("g", round)
			s.deliverTwiceAtOnce(gid, s.undo, s.batch("a"))
			assert.Equal(t, http.StatusConflict, s.deliver(gid, s.do, s.batch("a")))
		}
		assert.Equal(t, "10/10", s.rows())
	})
}

func TestARefusalNamesOnlyTheExcessAndOutlastsARestock(t *testing.T) {
	eachMode(t, 3, func(t *testing.T, s *stock) {
		purchases := s.batch("aa", "bb", "c", "d")
		require.Equal(t, http.StatusConflict, s.deliver("g", s.do, purchases))
		call(s, stockapi.Restock, stockapi.Restocking{Sale: s.sale.ID, Key: "k", Units: 10})
		assert.Equal(t, batch.Refusal{"bb": "not_enough_stock", "d": "sold_out"}, s.refusal("g", purchases))
		assert.Equal(t, "13/13", s.rows())
	})
}

func TestAnotherTransactionsHoldIsNeitherOverwrittenNorUndone(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s *stock) {
		require.Equal(t, http.StatusOK, s.deliver("first", s.do, s.batch("a")))
		before := s.rows()
		assert.Equal(t, batch.Refusal{"a": batch.Duplicate}, s.refusal("second", s.batch("a", "b")))
		call(s, stockapi.Fail, stockapi.Failure{GID: "second", Batch: s.batch("a"), Reasons: batch.Refusal{"a": "sold_out"}})
		assert.Equal(t, before, s.rows())
		assert.Equal(t, []string{"first"}, s.db.Column("SELECT gid FROM holds"))
	})
}

func TestAFailedPurchaseCannotBeRevived(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s *stock) {
		call(s, stockapi.Fail, stockapi.Failure{GID: "first", Batch: s.batch("a"), Reasons: batch.Refusal{"a": "sold_out"}})
		assert.Equal(t, batch.Refusal{"a": batch.Duplicate}, s.refusal("second", s.batch("a")))
		s.move("a", stockapi.Movement{To: stockapi.Sold})
		s.move("a", stockapi.Movement{To: stockapi.Released})
		assert.Equal(t, "10/10 a:failed", s.rows())
	})
}

func TestAPurchaseFromBeforeASnapshotsEpochCannotLandAfterIt(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s *stock) {
		early := s.batch("a")
		for row, err := range stockapi.Snapshot.Call(t.Context(), s.client, stockapi.SnapshotQuery{Sale: s.sale.ID, Epoch: 7}) {
			require.NoError(t, err)
			s.sale = *row.Sale
		}
		assert.Equal(t, batch.Refusal{"a": batch.Lost}, s.refusal("mixed", append(early, s.batch("b")...)))
		assert.Equal(t, http.StatusOK, s.deliver("again", s.do, s.batch("a")), "sent again, it is a purchase of the new epoch")
	})
}

func TestAnOrderThatEndsBeforeItsHoldIsConfirmedStaysEnded(t *testing.T) {
	s := newStock(t, batch.TCC, 10)
	purchases := s.batch("a", "b", "c", "d")
	require.Equal(t, http.StatusOK, s.deliver("g", "try", purchases))
	endOrders := func() {
		s.move("a", stockapi.Movement{To: stockapi.Sold})
		s.move("b", stockapi.Movement{To: stockapi.Released})
		s.move("c", stockapi.Movement{To: stockapi.Released, WrittenOff: 1})
	}
	endOrders()
	require.Equal(t, http.StatusOK, s.deliver("g", "confirm", purchases))
	endOrders()
	s.move("b", stockapi.Movement{To: stockapi.Sold}) // This is a slow relay, which read the order as paid.
	assert.Equal(t, "7/9 a:sold b:released c:released d:held", s.rows())
}

func TestALockWaitThatTimesOutIsNoRefusal(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	locker, err := s.db.Begin()
	require.NoError(t, err)
	defer func() { _ = locker.Rollback() }()
	_, err = locker.Exec("UPDATE sales SET name = 'locked'")
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, s.deliver("g", s.do, s.batch("a")))
	require.NoError(t, locker.Rollback())
	assert.Equal(t, http.StatusOK, s.deliver("g", s.do, s.batch("a")))
	assert.Equal(t, "9/10 a:held", s.rows())
}

func TestTheDatabaseItselfRefusesAnImpossibleCounter(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	for _, available := range []int{-1, 11} {
		_, err := s.db.Exec("UPDATE sales SET available = ?", available)
		assert.True(t, sqldb.IsCheckViolation(err), "available = %d: %v", available, err)
	}
}
