package chaos

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"seckill/lab/checker"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"

	"github.com/stretchr/testify/assert"
)

// story is one purchase with its rows. Each thing that happens takes a second.
type story struct {
	*purchase
	checker.Books
	wipes wipes
	now   time.Time
}

// newStory begins with a 202, and with the rows of an unpaid order.
func newStory() *story {
	s := &story{wipes: wipes{}, now: time.Now().Add(-time.Hour)}
	s.purchase = &purchase{sale: scarceSales[0], buyer: "li", key: "k", quantity: 2}
	s.Sales, s.Holds, s.Orders, s.Payments = map[string]*checker.Sale{}, map[string]*checker.Hold{}, map[string]*checker.Order{}, map[string]*checker.Payment{}
	for _, sale := range scarceSales {
		s.Sales[sale.id] = &checker.Sale{Total: firstStock}
	}
	units := checker.Claim{Sale: s.sale.id, Buyer: s.buyer, Quantity: s.quantity}
	s.Holds["id"], s.Orders["id"] = &checker.Hold{Claim: units, State: "held"}, &checker.Order{Claim: units, Status: "unpaid", UnitPrice: fixture.Price}
	return s.told(buy, queued)
}

func (s *story) tick() time.Time {
	s.now = s.now.Add(time.Second)
	return s.now
}

func (s *story) told(action verb, result outcome) *story {
	a := answer{verb: action, sent: s.tick(), got: s.tick(), outcome: result}
	if result.admitted() {
		a.id = "id"
	}
	s.note(a)
	return s
}

// wipedWith is a wipe that finds the purchase with this id in the queue.
func (s *story) wipedWith(id string) *story {
	s.wipes[id] = append(s.wipes[id], span{s.tick(), s.tick()})
	return s
}

func (s *story) withoutRows() *story {
	clear(s.Holds)
	clear(s.Orders)
	return s
}

func (s *story) ended(status string) *story {
	s.Orders["id"].Status, s.Holds["id"].State = status, checker.HoldStates[status]
	return s
}

func (s *story) failedFor(reason outcome) *story {
	clear(s.Orders)
	s.Holds["id"].State, s.Holds["id"].Reason = "failed", string(reason)
	return s
}

func (s *story) wrote(action verb, answers ...outcome) *story {
	s.writes = append(s.writes, &write{verb: action, key: "ref", amount: 2 * fixture.Price, answers: answers})
	return s
}

func (s *story) stored(status, reason string) *story {
	s.Payments["ref"] = &checker.Payment{OrderID: "id", Amount: 2 * fixture.Price, Status: status, Reason: reason}
	if reason == "" {
		s.Orders["id"].PaymentReference = "ref"
	}
	return s
}

func (s *story) with(change func(*story)) *story {
	change(s)
	return s
}

func (s *story) violations() []string {
	report := newReport(0)
	check(&record{sales: []*sale{s.sale}, purchases: []*purchase{s.purchase}}, s.wipes, s.Books, nil, report)
	return slices.Collect(maps.Keys(report.Violations))
}

func TestTheCheckerAllowsWhatThePromisesAllow(t *testing.T) {
	for name, s := range map[string]*story{
		"ordered":                     newStory().told(poll, silence).told(poll, ordered).told(buy, ordered).told(reuseKey, keyReused),
		"refused by a database":       newStory().failedFor(soldOut),
		"lost in a wipe":              newStory().wipedWith("id").told(poll, notFound).withoutRows(),
		"lost, and sent again":        newStory().wipedWith("id").told(poll, notFound).told(buy, queued).told(poll, ordered),
		"admitted without an answer":  newStory().with(func(s *story) { s.id, s.answers = "", nil }).told(buy, silence),
		"paid, then too late to stop": newStory().wrote(pay, done, done).wrote(cancel, conflict).stored("applied", "").ended("paid"),
		"failed by an operator":       newStory().told(stop, queued).failedFor("stopped"),
		"paid late":                   newStory().wrote(pay, refundDue).stored("refund_due", "order_expired").ended("expired"),
	} {
		assert.Empty(t, s.violations(), name)
	}
}

func TestTheCheckerReportsEachBreach(t *testing.T) {
	twin := func(s *story) { s.Holds["twin"], s.Orders["twin"] = s.Holds["id"], s.Orders["id"] }
	for _, breach := range []struct {
		want string
		*story
	}{
		{"a 202 was lost", newStory().withoutRows()},
		{"a 202 was lost", newStory().wipedWith("another").withoutRows()},
		{"a 202 was lost", newStory().wipedWith("id").told(poll, notFound).told(buy, queued).withoutRows()},
		{"a 202 was taken back", newStory().told(poll, notFound).wipedWith("id").withoutRows()},
		{"a 202 was taken back", newStory().told(buy, soldOut).withoutRows()},
		{"came back by itself", newStory().wipedWith("id").told(poll, notFound)},
		{"a final answer changed", newStory().told(poll, ordered).wipedWith("id").told(poll, queued)},
		{"not what the databases hold", newStory().told(poll, ordered).wipedWith("id").withoutRows()},
		{"failed without cause", newStory().failedFor("refused")},
		{"failed without cause", newStory().failedFor("stopped")},
		{"failed without cause", newStory().failedFor(badCouponReason)},
		{"could not be failed", newStory().told(stop, conflict).failedFor(soldOut)},
		{"makes no sense", newStory().told(buy, ended)},
		{"other metadata", newStory().with(func(s *story) { s.metadata = map[string]string{"li ": "x"} })},
		{"sent after the close", newStory().with(func(s *story) { s.sale = &sale{id: s.sale.id, closed: s.now.Add(-time.Hour)} })},
		{"a refund is not on record", newStory().wrote(reportRefund, done)},
		{"a refund that fits was turned down", newStory().wrote(reportRefund, conflict)},
		{"accepted with another body", newStory().told(reuseKey, ordered)},
		{"one key gave two purchases", newStory().told(buy, queued).with(func(s *story) { s.answers[1].id = "twin" })},
		{"exists twice", newStory().told(buy, silence).with(twin)},
		{"a hold has no order", newStory().wipedWith("id").with(func(s *story) { clear(s.Orders) })},
		{"nobody asked for that", newStory().ended("cancelled")},
		{"did not end as its client was told", newStory().wrote(cancel, done)},
		{"got another answer", newStory().wrote(cancel, done, conflict).ended("cancelled")},
		{"not on record", newStory().wrote(pay, refundDue).ended("expired")},
		{"neither applied nor due back", newStory().wrote(pay, done).stored("refund_due", "order_expired").ended("expired")},
		{"a good payment was turned down", newStory().wrote(pay, refundDue).stored("refund_due", "wrong_amount")},
		{"not what was put in", newStory().with(func(s *story) { s.Sales[s.sale.id].Total++ })},
	} {
		assert.Contains(t, strings.Join(breach.violations(), "\n"), breach.want)
	}
}

func TestMoneyThatVanishesDoesNotAddUp(t *testing.T) {
	s := newStory().wrote(pay, done).stored("applied", "").ended("paid")
	assert.Empty(t, s.violations())
	s.Orders["id"].RefundedAmount = 1
	assert.Contains(t, strings.Join(s.violations(), "\n"), "the money does not add up")
}

func TestAListenerMustHearEachChangeOnceAndInOrder(t *testing.T) {
	s := newStory().wrote(pay, done).stored("applied", "").ended("paid")
	told := &record{purchases: []*purchase{s.purchase}}
	rows := check(told, s.wipes, s.Books, nil, newReport(0))
	for heard, differs := range map[string]bool{
		"order.created order.paid": false, "order.created": true, "order.paid order.created": true, "order.created order.paid order.paid": true,
	} {
		found := (&listener{heard: histories{"id": heard}}).compare(rows, told, &deadlines{})
		assert.Equal(t, differs, len(found) > 0, heard)
	}
}

func TestAListenerMustHearEachMoveOfADeadline(t *testing.T) {
	s := newStory().ended("expired")
	s.Orders["id"].PayByMillis = 30_000
	told := &record{purchases: []*purchase{s.purchase}}
	rows := check(told, s.wipes, s.Books, nil, newReport(0))
	for heard, differs := range map[string]bool{
		"created:30 expired:30":                         false,
		"created:10 extended:30 expired:30":             false,
		"created:10 extended:20 extended:30 expired:30": false,
		"created:10 expired:30":                         true,
		"created:10 extended:20 expired:30":             true,
		"created:30 extended:30 expired:30":             true,
		"created:10 extended:30 extended:30 expired:30": true,
		"created:10 expired:30 extended:30":             true,
	} {
		feed := &listener{heard: histories{}, deadlines: &deadlines{byOrder: map[string]deadline{}}}
		for event := range strings.FieldsSeq(heard) {
			happened, second, _ := strings.Cut(event, ":")
			feed.hear(shopapi.Event{Type: orderapi.EventType("order." + happened), Data: []byte(`{"id": "id", "pay_by": "1970-01-01T00:00:` + second + `Z"}`)})
		}
		assert.Equal(t, differs, len(feed.compare(rows, told, feed.deadlines)) > 0, heard)
	}
}

func TestTheBranchsBooksMustMatchTheOrders(t *testing.T) {
	s := newStory().with(func(s *story) { s.metadata, s.Orders["id"].GID = map[string]string{couponKey: "x"}, "gid" })
	for want, steps := range map[string]map[string]*branchStep{
		"":                                       {"gid": {spent: []string{"id"}}, "earlier": {undone: true}},
		"an order has not passed its branch":     {},
		"a coupon is spent without an order":     {"gid": {spent: []string{"id"}}, "earlier": {spent: []string{"id"}}},
		"a coupon was tried and never confirmed": {"gid": {tcc: true, spent: []string{"id"}}},
	} {
		var kinds []string
		for _, breach := range (&couponBranch{steps: steps}).compare(map[string]*purchase{"id": s.purchase}, s.Books) {
			kinds = append(kinds, breach.Kind)
		}
		assert.Equal(t, want, strings.Join(kinds, ", "))
	}
}

func TestOddNamesAreAllDifferent(t *testing.T) {
	names := map[string]bool{}
	for number := range uint64(10_000) {
		names[oddName("buyer", number)] = true
	}
	assert.Len(t, names, 10_000)
}
