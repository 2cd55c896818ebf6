package ordersvc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// ofThree writes an unpaid order of three units, and returns the payment for it.
func (s service) ofThree(n int) orderapi.Report { return s.ofThreeAt(n, price) }

func (s service) ofThreeAt(n int, unitPrice int64) orderapi.Report {
	three := lot("s", 3, batch.Purchase{ID: id(n), Buyer: fmt.Sprint("buyer", n), Quantity: 3})
	three.Terms.Price = unitPrice
	s.transaction(batch.Saga, id(n), three).commit()
	return orderapi.Report{OrderID: id(n), Reference: fmt.Sprint("pay", n), Amount: 3 * unitPrice}
}

func notice(n int, reference string, amount int64, quantity int) orderapi.RefundReport {
	return orderapi.RefundReport{OrderID: id(n), Reference: reference, Amount: amount, Quantity: quantity, Restock: true}
}

func TestPartialRefundsGiveUnitsBackOnceAndTheLastEndsTheOrder(t *testing.T) {
	s := start(t)
	must(s, orderapi.Pay, s.ofThree(0))
	stale := s.due()
	damaged := notice(0, "a", 100, 1)
	damaged.Restock = false
	for range 2 {
		order := must(s, orderapi.ReportRefund, damaged).Order
		require.Equal(t, []any{orderapi.Paid, 3, int64(100), 1}, []any{order.Status, order.Quantity, order.RefundedAmount, order.RefundedQuantity})
	}
	must(s, orderapi.Clear, stale)
	line := s.due()[0]
	require.Equal(t, []int{1, 1, 2}, []int{line.RefundedQuantity, line.WrittenOffQuantity, line.LiveUnits()})
	require.Equal(t, map[string]int64{"": 1}, must(s, orderapi.UndeliveredUnits, "s"))
	s.requireLive(2)

	refused(s, orderapi.ReportRefund, notice(0, "a", 101, 1), problem.Conflict, "already")
	refused(s, orderapi.ReportRefund, notice(1, "a", 100, 1), problem.Conflict, id(0))
	refused(s, orderapi.ReportRefund, notice(0, "b", 651, 0), problem.Conflict, "650 is left")
	refused(s, orderapi.ReportRefund, notice(0, "b", 1, 3), problem.Conflict, "2 left")
	refused(s, orderapi.ReportRefund, notice(0, "b", 0, 0), problem.Invalid, "amount")

	order := must(s, orderapi.ReportRefund, notice(0, "b", 650, 0)).Order
	require.Equal(t, []any{orderapi.Refunded, 3, orderapi.PaymentRefunded}, []any{order.Status, order.RefundedQuantity, order.Payments[0].Status})
	require.Equal(t, 1, s.due()[0].WrittenOffQuantity)
	s.requireLive(0)
	require.Equal(t, orderapi.Takings{PaidAmount: 750, RefundedAmount: 750}, must(s, orderapi.SaleTakings, "s"))
	require.Equal(t, "order.created order.paid order.partly_refunded order.refunded", s.story(0))
}

func TestOrderThatIsRefundedBeforeItIsPaidNeverLooksReadyToShip(t *testing.T) {
	s := start(t)
	require.True(t, must(s, orderapi.ReportRefund, notice(0, "before the order", 700, 0)).Waiting)
	payment := s.ofThree(0)
	refused(s, orderapi.ReportRefund, notice(0, "too much", 51, 0), problem.Conflict, "left")
	require.True(t, must(s, orderapi.ReportRefund, notice(0, "before the payment", 50, 0)).Waiting)
	named := notice(0, "named", 1, 0)
	named.Payment = payment.Reference
	require.True(t, must(s, orderapi.ReportRefund, named).Waiting)

	require.Equal(t, orderapi.Refunded, must(s, orderapi.Pay, payment).Status)
	require.Equal(t, "order.created payment.refund_rejected order.refunded", s.story(0))
	refused(s, orderapi.ReportRefund, named, problem.Conflict, "more than was left")
	s.requireLive(0)
}

func TestRefundThatNamesTheWrongPaymentIsReportedAndCanBeCorrected(t *testing.T) {
	s := start(t)
	payment := s.ofThree(0)
	must(s, orderapi.Pay, payment)
	refund := notice(0, "back", 750, 4)
	refund.Payment = "a charge"
	refused(s, orderapi.ReportRefund, refund, problem.Conflict, "3 left")
	refund.Quantity = 3
	require.True(t, must(s, orderapi.ReportRefund, refund).Waiting)
	refund.Payment = payment.Reference
	for range 2 {
		require.Equal(t, orderapi.Refunded, must(s, orderapi.ReportRefund, refund).Order.Status)
	}
	require.Equal(t, "order.created order.paid order.refund_unmatched order.refunded", s.story(0))
	s.requireLive(0)
}

func TestRestoredOrderWritesOffWhatTheLostOneDid(t *testing.T) {
	s := start(t)
	must(s, orderapi.Pay, s.ofThree(0))
	damaged, rest, parcel := notice(0, "damaged", 50, 0), notice(0, "rest", 700, 0), notice(0, "parcel", 0, 1)
	damaged.Restock, rest.Restock, parcel.Restock = false, true, true
	must(s, orderapi.ReportRefund, damaged)
	for _, refund := range []orderapi.RefundReport{rest, parcel} {
		must(s, orderapi.ReportRefund, refund)
		lost := must(s, orderapi.FindLines, []string{id(0)})
		s.exec("DELETE FROM orders WHERE id = ?", id(0))
		must(s, orderapi.Restore, orderapi.Restoring{GID: id(0), Batch: batch.Batch{lot("s", 3, batch.Purchase{ID: id(0), Buyer: "buyer0", Quantity: 3})}, Limit: 3})
		require.Equal(t, lost, must(s, orderapi.FindLines, []string{id(0)}), "after %s", refund.Reference)
	}
}

func TestRefundOfAPaymentThatIsDueChangesNoOrder(t *testing.T) {
	s := start(t)
	second := s.ofThree(0)
	before := must(s, orderapi.Pay, second)
	second.Reference = "second"
	refused(s, orderapi.Pay, second, problem.RefundDue, "")
	part := notice(0, "part", 50, 1)
	part.Payment = "second"
	require.Equal(t, int64(50), must(s, orderapi.ReportRefund, part).Order.Payments[1].RefundedAmount)
	settled := must(s, orderapi.SettleRefund, orderapi.Settling{Reference: "second", Cause: orderapi.Cause{Actor: "ann"}})
	require.Equal(t, []any{orderapi.PaymentRefunded, int64(750), "ann"}, []any{settled.Status, settled.RefundedAmount, settled.RefundedBy})

	after := must(s, orderapi.GetOrder, ref(0))
	after.Payments, after.Refunds = after.Payments[:1], after.Refunds[:0]
	require.Equal(t, before, after)
	require.Equal(t, orderapi.Takings{PaidAmount: 750}, must(s, orderapi.SaleTakings, "s"))
	require.Equal(t, "order.created order.paid payment.refund_due payment.partly_refunded payment.refunded", s.story(0))

	late := s.ofThree(1)
	must(s, orderapi.Cancel, orderapi.Cancelling{Ref: ref(1)})
	must(s, orderapi.ReportRefund, notice(1, "unnamed", 750, 0))
	refused(s, orderapi.Pay, late, problem.RefundDue, "")
	require.Equal(t, "order.created order.cancelled payment.refunded", s.story(1), "nobody is asked to send it back twice")
}

// Each seed makes one set of notices. Orders get them in the natural order, shuffled with repeats, and all at once through two instances.
func TestProvidersNoticesEndInTheSameStateInAnyOrder(t *testing.T) {
	s := start(t)
	instances := []service{s, startOn(t, s.dsn)}
	const seeds, freeSeeds, orderings = 48, 8, 4
	together(seeds, func(seed int) {
		var ends []string
		unitPrice := int64(price)
		if seed < freeSeeds {
			unitPrice = 0
		}
		for ordering := range orderings {
			n := seed*orderings + ordering
			notices, isWhole := providersNotices(rand.New(rand.NewPCG(uint64(seed), 0)), s.ofThreeAt(n, unitPrice), n)
			if ordering > 0 {
				notices = slices.Concat(notices, notices)
				rand.New(rand.NewPCG(uint64(seed), uint64(ordering))).Shuffle(len(notices), func(i, j int) { notices[i], notices[j] = notices[j], notices[i] })
			}
			if ordering == orderings-1 {
				together(len(notices), func(i int) { notices[i](instances[i%2]) })
			} else {
				for _, send := range notices {
					send(s)
				}
			}
			order, line := must(s, orderapi.GetOrder, ref(n)), must(s, orderapi.FindLines, []string{id(n)})[0]
			parts := []string{fmt.Sprint(order.Status, order.RefundedAmount, line.RefundedQuantity, line.WrittenOffQuantity, line.WriteOff, order.PaymentReference != "")}
			for _, p := range order.Payments {
				parts = append(parts, fmt.Sprint(p.Amount, p.Status, p.RefundedAmount))
			}
			for _, r := range order.Refunds {
				parts = append(parts, fmt.Sprint(r.Amount, r.Quantity, r.Status, strings.TrimSuffix(r.Payment, fmt.Sprint(n))))
			}
			ends = append(ends, strings.Join(slices.Sorted(slices.Values(parts)), ", "))
			assert.Equal(t, isWhole, order.Status == orderapi.Refunded, "seed %d", seed)
			assert.Equal(t, ends[0], ends[ordering], "seed %d", seed)
		}
	})
	s.requireLive(s.number("SELECT SUM(quantity - refunded_quantity) FROM orders"))
	require.Equal(t, orderapi.Takings{
		PaidAmount: (seeds - freeSeeds) * orderings * 3 * price, RefundedAmount: int64(s.number("SELECT SUM(amount) FROM refunds WHERE payment_reference LIKE 'pay%'")),
	}, must(s, orderapi.SaleTakings, "s"))
}

// providersNotices is a payment, its refunds and returns of units without money, and a payment of the wrong amount with its own.
func providersNotices(random *rand.Rand, payment orderapi.Report, n int) (notices []func(service), isWhole bool) {
	wrong, back := orderapi.Report{OrderID: id(n), Reference: fmt.Sprint("wrong", n), Amount: 7}, notice(n, fmt.Sprint("back", n), 1+random.Int64N(7), 0)
	back.Payment = wrong.Reference
	nothingBack := notice(n, fmt.Sprint("nothing back", n), 0, 1)
	nothingBack.Payment = wrong.Reference
	notices = append(notices,
		func(s service) { must(s, orderapi.Pay, payment) },
		func(s service) { refused(s, orderapi.Pay, wrong, problem.RefundDue, "") },
		func(s service) { must(s, orderapi.ReportRefund, nothingBack) },
		func(s service) { must(s, orderapi.ReportRefund, back) })
	amount, units := payment.Amount, 3
	add := func(refund orderapi.RefundReport) {
		refund.Reference = fmt.Sprint("refund", n, "-", len(notices))
		if refund.Restock = random.IntN(2) == 0; random.IntN(2) == 0 {
			refund.Payment = payment.Reference
		}
		amount, units = amount-refund.Amount, units-refund.Quantity
		notices = append(notices, func(s service) { must(s, orderapi.ReportRefund, refund) })
	}
	for units > 0 && random.IntN(3) > 0 {
		add(notice(n, "", 0, 1+random.IntN(min(units, 2))))
	}
	for i := random.IntN(4); i >= 0 && amount > 0; i-- {
		refund := notice(n, "", 1+random.Int64N(amount), random.IntN(units+1))
		if i == 0 && random.IntN(2) == 0 {
			refund.Amount = amount
		}
		add(refund)
	}
	return notices, amount == 0 && (payment.Amount > 0 || units == 0)
}
