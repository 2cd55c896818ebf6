package ordersvc_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

func inBothModes(t *testing.T, test func(*testing.T, service, batch.Mode)) {
	t.Helper()
	t.Parallel()
	for _, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		t.Run(string(mode), func(t *testing.T) { test(t, start(t), mode) })
	}
}

func TestRepeatedAndReorderedDeliveriesAreHarmless(t *testing.T) {
	inBothModes(t, func(t *testing.T, s service, mode batch.Mode) {
		repeated := s.transaction(mode, "repeated", lot("a", 5, unit(1, "li"), unit(2, "li")), lot("b", 5, unit(3, "li")))
		var together sync.WaitGroup
		for range 4 {
			together.Go(repeated.commit)
		}
		together.Wait()
		s.requireLive(3)

		early := s.transaction(mode, "undo first", lot("a", 5, unit(4, "li")))
		for range 2 {
			together.Go(func() { assert.Equal(t, http.StatusOK, early.undo()) })
		}
		together.Wait()
		require.Equal(t, http.StatusConflict, early.do())
		s.requireLive(3)

		late := s.transaction(mode, "action again", lot("a", 5, unit(5, "li")))
		require.Equal(t, http.StatusOK, late.do())
		s.requireLive(4)
		require.Equal(t, []int{http.StatusOK, http.StatusOK, http.StatusConflict}, []int{late.undo(), late.undo(), late.do()})
		s.requireLive(3)
	})
}

func TestRefusalNamesOnlyThePurchasesPastTheLimit(t *testing.T) {
	inBothModes(t, func(t *testing.T, s service, mode batch.Mode) {
		s.transaction(mode, "first", lot("a", 3, unit(1, "li"))).commit()
		three := batch.Purchase{ID: id(3), Buyer: "li", Quantity: 3}
		second := s.transaction(mode, "second",
			lot("a", 3, unit(2, "li"), three, unit(4, "wu")), lot("b", 1, unit(5, "li")), lot("a", 3, unit(6, "li"), unit(7, "li")))
		require.Equal(t, batch.Refusal{id(3): "limit_reached", id(7): "limit_reached"}, second.refusal())
		s.requireLive(1)
	})
}

func TestConcurrentBatchesCannotPassTheLimit(t *testing.T) {
	s := start(t)
	var together sync.WaitGroup
	for n := range 16 {
		together.Go(func() {
			status := s.transaction(batch.Saga, id(n), lot("s", 3, unit(n, "li"))).do()
			assert.Contains(t, []int{http.StatusOK, http.StatusConflict}, status)
		})
	}
	together.Wait()
	s.requireLive(3)
}

func TestLostOrderDoesNotCountAgainstItsBuyer(t *testing.T) {
	s := start(t)
	s.transaction(batch.Saga, "first", lot("s", 2, unit(1, "li"), unit(2, "li"))).commit()
	s.exec("DELETE FROM orders WHERE id = ?", id(1))
	require.Equal(t, batch.Refusal{id(4): "limit_reached"}, s.transaction(batch.Saga, "two", lot("s", 2, unit(3, "li"), unit(4, "li"))).refusal())
	s.transaction(batch.Saga, "one", lot("s", 2, unit(3, "li"))).commit()
	s.requireLive(2)
}

func TestBuyersThatLookAlikeAreKeptApart(t *testing.T) {
	s := start(t)
	buyers := []string{"Li", "li", "li ", "lǐ", "李", "FAILURE", `'?\`}
	var purchases []batch.Purchase
	for n, buyer := range buyers {
		purchases = append(purchases, unit(n, buyer))
	}
	s.transaction(batch.Saga, "g", lot("s", 1, purchases...)).commit()
	for n, buyer := range buyers {
		own := must(s, orderapi.ListOrders, orderapi.Query{Buyer: buyer}).Items
		require.Len(t, own, 1)
		require.Equal(t, id(n), own[0].ID)
		refused(s, orderapi.GetOrder, orderapi.Ref{ID: id((n + 1) % len(buyers)), Buyer: buyer}, problem.NotFound, "")
	}
}

func TestAnotherGidsOrderIsNeitherOverwrittenNorRemoved(t *testing.T) {
	inBothModes(t, func(t *testing.T, s service, mode batch.Mode) {
		s.transaction(mode, "owner", lot("s", 1, unit(1, "li"))).commit()
		intruder := s.transaction(mode, "intruder", lot("s", 1, unit(1, "li"), unit(2, "li"), unit(3, "wu")))
		require.Equal(t, batch.Refusal{id(1): batch.Duplicate}, intruder.refusal())

		adopted := s.transaction(mode, "adopted", lot("s", 1, unit(4, "ma"), unit(5, "he")))
		require.Equal(t, http.StatusOK, adopted.do())
		s.exec("UPDATE orders SET gid = 'owner' WHERE id = ?", id(4))
		require.Equal(t, http.StatusOK, adopted.undo())
		require.Equal(t, 2, s.number("SELECT COUNT(*) FROM orders WHERE gid = 'owner'"))
		s.requireLive(2)
	})
}

func TestPurgedBarrierRowsNeitherDoubleNorUnfenceOrders(t *testing.T) {
	inBothModes(t, func(t *testing.T, s service, mode batch.Mode) {
		x := s.transaction(mode, "g", lot("s", 1, unit(1, "li")))
		x.commit()
		for range 2 {
			status, _ := x.fence()
			require.Equal(t, http.StatusConflict, status)
			s.exec("DELETE FROM barrier")
		}
		x.commit()
		s.requireLive(1)
	})
}

func TestUndoNeverRemovesAPaidOrder(t *testing.T) {
	s := start(t)
	x := s.transaction(batch.Saga, "g", lot("s", 1, unit(1, "li"), unit(2, "wu")))
	x.commit()
	must(s, orderapi.Pay, report(1, "r"))
	require.Equal(t, http.StatusConflict, x.undo())
	s.requireLive(2)
}

func TestConfirmGivesBackTheTimeToPayUnlessNextToNoneIsLost(t *testing.T) {
	s := start(t)
	// The first deadline is a minute ahead, so that nothing is lost however slowly the test runs.
	for n, c := range []struct {
		window, lostMillis int
		isGivenBack        bool
	}{{600, -60_000, false}, {600, 1500, true}, {3, 100, true}} {
		purchases := lot("s", 9, batch.Purchase{ID: id(n), Buyer: "li", Quantity: 1})
		purchases.Terms.PayWithin = c.window
		x := s.transaction(batch.TCC, id(n), purchases)
		require.Equal(t, http.StatusOK, x.do())
		tried := time.Now().UTC().Truncate(time.Millisecond).Add(time.Duration(c.window*1000-c.lostMillis) * time.Millisecond)
		s.exec("UPDATE orders SET pay_by = ? WHERE id = ?", tried, id(n))
		x.commit()
		require.Equal(t, c.isGivenBack, !must(s, orderapi.GetOrder, ref(n)).PayBy.Equal(tried), "%+v", c)
	}
}

func TestTriedOrderIsHiddenAndItsTimeToPayStartsAtConfirm(t *testing.T) {
	s := start(t)
	purchase := batch.Purchase{ID: id(1), Buyer: "li", Quantity: 2, AddressID: "家", Metadata: map[string]string{"size": "L"}}
	x := s.transaction(batch.TCC, "g", lot("s", 2, purchase))
	require.Equal(t, http.StatusOK, x.do())
	s.exec("UPDATE orders SET pay_by = NOW() - INTERVAL 1 HOUR")
	refused(s, orderapi.GetOrder, ref(1), problem.NotFound, "")
	refused(s, orderapi.Cancel, orderapi.Cancelling{Ref: ref(1)}, problem.NotFound, "")
	require.Empty(t, must(s, orderapi.Existing, []string{id(1)}))
	for _, q := range []orderapi.Query{{}, {Sale: "s"}, {Buyer: "li"}, {Buyer: "li", Sale: "s"}, {Status: orderapi.Unpaid}, {Status: orderapi.Pending}} {
		require.Empty(t, must(s, orderapi.ListOrders, q).Items, "%+v", q)
	}
	require.Empty(t, s.due())

	x.commit()
	order := must(s, orderapi.GetOrder, ref(1))
	require.Equal(t, orderapi.Order{
		ID: id(1), SaleID: "s", Buyer: "li", Quantity: 2, UnitPrice: price, Amount: 2 * price, Currency: "CNY", AddressID: "家",
		Metadata: purchase.Metadata, Status: orderapi.Unpaid, PayBy: order.PayBy, CreatedAt: order.CreatedAt, GID: "g", Payments: []orderapi.Payment{}, Refunds: []orderapi.RefundRecord{},
	}, order)
	require.WithinDuration(t, time.Now().Add(10*time.Minute), order.PayBy, time.Minute)
	require.Equal(t, []string{id(1)}, must(s, orderapi.Existing, []string{id(1), id(2)}))
}
