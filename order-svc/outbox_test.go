package ordersvc_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/order-svc/orderapi"
)

func (s service) due() []orderapi.Line { return must(s, orderapi.Due, orderapi.Poll{}) }

// overdue moves deadlines to before the database existed, where no outage can cover them.
func (s service) overdue(condition string, args ...any) {
	s.exec("UPDATE orders SET pay_by = NOW() - INTERVAL 1 DAY WHERE "+condition, args...)
}

func TestMarkStaysIfTheOrderMovedOnSinceItWasDelivered(t *testing.T) {
	s := start(t)
	s.unpaid(1)
	require.Empty(t, s.due())
	must(s, orderapi.Pay, report(0, "r"))
	stale := s.due()
	must(s, orderapi.Refund, orderapi.Refunding{ID: id(0), Restock: false})
	must(s, orderapi.Clear, stale)

	fresh := s.due()
	require.Equal(t, []orderapi.Line{{
		ID: id(0), SaleID: "s", Buyer: "buyer0", Quantity: 1, Status: orderapi.Refunded, WriteOff: true, Undelivered: true, WasPaid: true, RefundedQuantity: 1, WrittenOffQuantity: 1,
		ReturnedQuantity: 1, GID: "unpaid0",
	}}, fresh)
	must(s, orderapi.Clear, fresh)
	require.Empty(t, s.due())
}

func TestSeveralRelaysExpireEachOverdueOrderAndNoOther(t *testing.T) {
	s := start(t)
	const overdue = orderapi.MaxUndelivered + 500
	s.unpaid(overdue + 10)
	s.overdue("id < ?", id(overdue))
	var relays sync.WaitGroup
	var delivered sync.Map
	for range 3 {
		relays.Go(func() {
			for lines := s.due(); len(lines) > 0; lines = s.due() {
				for _, line := range lines {
					delivered.Store(line.ID, line.Status)
				}
				must(s, orderapi.Clear, lines)
			}
		})
	}
	relays.Wait()
	for n := range overdue {
		status, _ := delivered.Load(id(n))
		require.Equal(t, orderapi.Expired, status)
	}
	s.requireLive(10)
}

func TestDeadlineThatPassedInAnOutageGetsGrace(t *testing.T) {
	s := start(t)
	s.unpaid(4)
	s.exec("UPDATE heartbeat SET beat_at = NOW() - INTERVAL 1 HOUR, outage_from = '2020-01-01', outage_to = '2020-01-01'")
	s.exec("UPDATE orders SET pay_by = NOW() - INTERVAL 30 MINUTE, pay_within = ELT(seq, 1, 300, 86400, 300)")
	s.overdue("id = ?", id(3))

	before := time.Now().Add(-time.Second)
	owed := s.due()
	require.Len(t, owed, 1)
	require.Equal(t, id(3), owed[0].ID)
	for n, grace := range []time.Duration{10 * time.Second, 5 * time.Minute, 10 * time.Minute} {
		require.WithinRange(t, must(s, orderapi.GetOrder, ref(n)).PayBy, before.Add(grace), time.Now().Add(grace))
	}
	require.Equal(t, orderapi.Paid, must(s, orderapi.Pay, report(0, "r")).Status)
}

func TestSecondOutageKeepsTheGraceOfTheFirst(t *testing.T) {
	s := start(t)
	s.unpaid(1)
	s.exec("UPDATE heartbeat SET outage_from = NOW() - INTERVAL 3 HOUR, outage_to = NOW() - INTERVAL 1 HOUR, beat_at = NOW() - INTERVAL 1 HOUR")
	s.exec("UPDATE orders SET pay_by = NOW() - INTERVAL 2 HOUR")
	require.Empty(t, s.due())
	require.True(t, must(s, orderapi.GetOrder, ref(0)).PayBy.After(time.Now()))
}

func TestSaleThatIsPassedOverHidesNoOtherSalesOrders(t *testing.T) {
	s := start(t)
	s.unpaid(orderapi.MaxUndelivered)
	s.overdue("TRUE")
	require.Len(t, s.due(), orderapi.MaxUndelivered)
	s.transaction(batch.Saga, "other", lot("healthy", 1, unit(5000, "li"))).commit()
	s.exec("UPDATE orders SET pay_by = NOW() - INTERVAL 1 HOUR WHERE sale_id = 'healthy'")
	due := must(s, orderapi.Due, orderapi.Poll{PassOver: []string{"s"}})
	require.Len(t, due, 1)
	require.Equal(t, "healthy", due[0].SaleID)
	require.Equal(t, map[string]int64{"": orderapi.MaxUndelivered}, must(s, orderapi.UndeliveredUnits, "s"))
}

func TestOrdersGetTheirGraceAfterTheAPIWasUnready(t *testing.T) {
	s := start(t)
	s.unpaid(1)
	s.exec("UPDATE heartbeat SET beat_at = NOW() - INTERVAL 1 HOUR, outage_from = '2020-01-01', outage_to = '2020-01-01'")
	s.exec("UPDATE orders SET pay_by = NOW() - INTERVAL 30 MINUTE")
	require.Empty(t, must(s, orderapi.Due, orderapi.Poll{Unready: true}))
	require.Equal(t, 1, s.number("SELECT beat_at < NOW() - INTERVAL 50 MINUTE FROM heartbeat"))
	require.Empty(t, s.due())
	require.True(t, must(s, orderapi.GetOrder, ref(0)).PayBy.After(time.Now()))
	require.Equal(t, "order.created order.extended", s.story(0))
}
