package chaos

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// story is one purchase with its rows. Each thing that happens takes a second.
type story struct {
	*purchase
	books
	wipes wipes
	now   time.Time
}

// newStory begins with a 202, and with the rows of an unpaid order.
func newStory() *story {
	s := &story{books: newBooks(), wipes: wipes{}, now: time.Now().Add(-time.Hour)}
	s.purchase = &purchase{sale: scarceSales[0], buyer: "li", key: "k", quantity: 2}
	for _, sale := range allSales {
		s.totals[sale.id] = firstStock
	}
	units := claim{s.sale.id, s.buyer, s.quantity}
	s.holds["id"], s.orders["id"] = &holdRow{claim: units, state: "held"}, &orderRow{claim: units, status: "unpaid", price: price}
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
	clear(s.holds)
	clear(s.orders)
	return s
}

func (s *story) ended(status string) *story {
	s.orders["id"].status, s.holds["id"].state = status, holdStates[status]
	return s
}

func (s *story) failedFor(reason outcome) *story {
	clear(s.orders)
	s.holds["id"].state, s.holds["id"].reason = "failed", string(reason)
	return s
}

func (s *story) wrote(action verb, answers ...outcome) *story {
	s.writes = append(s.writes, &write{verb: action, key: "ref", amount: 2 * price, answers: answers})
	return s
}

func (s *story) stored(status, reason string) *story {
	s.payments["ref"] = &paymentRow{order: "id", amount: 2 * price, status: status, reason: reason}
	if reason == "" {
		s.orders["id"].reference = "ref"
	}
	return s
}

func (s *story) with(change func(*story)) *story {
	change(s)
	return s
}

func (s *story) violations() []string {
	report := newReport(0)
	check(&record{purchases: []*purchase{s.purchase}}, s.wipes, s.books, report)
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
		"paid late":                   newStory().wrote(pay, refundDue).stored("refund_due", "order_expired").ended("expired"),
	} {
		assert.Empty(t, s.violations(), name)
	}
}

func TestTheCheckerReportsEachBreach(t *testing.T) {
	twin := func(s *story) { s.holds["twin"], s.orders["twin"] = s.holds["id"], s.orders["id"] }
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
		{"accepted with another body", newStory().told(reuseKey, ordered)},
		{"one key gave two purchases", newStory().told(buy, queued).with(func(s *story) { s.answers[1].id = "twin" })},
		{"exists twice", newStory().told(buy, silence).with(twin)},
		{"an order has no hold", newStory().with(func(s *story) { clear(s.holds) })},
		{"a hold has no order", newStory().wipedWith("id").with(func(s *story) { clear(s.orders) })},
		{"differs from its hold", newStory().with(func(s *story) { s.orders["id"].quantity = 1 })},
		{"has not followed its order", newStory().with(func(s *story) { s.orders["id"].status = "expired" })},
		{"expired before its deadline", newStory().ended("expired").with(func(s *story) { s.orders["id"].endedEarly = true })},
		{"nobody asked for that", newStory().ended("cancelled")},
		{"did not end as its client was told", newStory().wrote(cancel, done)},
		{"got another answer", newStory().wrote(cancel, done, conflict).ended("cancelled")},
		{"not on record", newStory().wrote(pay, refundDue).ended("expired")},
		{"neither applied nor due back", newStory().wrote(pay, done).stored("refund_due", "order_expired").ended("expired")},
		{"a good payment was turned down", newStory().wrote(pay, refundDue).stored("refund_due", "wrong_amount")},
		{"a paid order has no payment", newStory().ended("paid")},
		{"not what was put in", newStory().with(func(s *story) { s.totals[s.sale.id]++ })},
	} {
		if found := breach.violations(); assert.Len(t, found, 1, breach.want) {
			assert.Contains(t, found[0], breach.want)
		}
	}
}
