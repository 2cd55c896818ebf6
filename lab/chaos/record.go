package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

const clock = "15:04:05.000"

// outcome is what a client was told: a purchase's status, a problem's code, or one of these two.
type outcome string

const (
	done outcome = "ok"
	// silence is a timeout, a cut connection, a 429 or a 503. The call may have had its effect, or may yet have it.
	silence outcome = "no answer"

	queued  = outcome(shopapi.Queued)
	ordered = outcome(shopapi.Ordered)
	failed  = outcome(shopapi.Failed)
)

func outcomeOf(err error) outcome {
	refusal, refused := errors.AsType[*problem.Error](err)
	switch {
	case err == nil:
		return done
	case !refused || refusal.Code == problem.Unavailable || refusal.Code == problem.RateLimited:
		return silence
	}
	return outcome(refusal.Code)
}

func (o outcome) final() bool    { return o == ordered || o == failed }
func (o outcome) admitted() bool { return o == queued || o.final() }

// verb is a kind of call.
type verb string

const (
	buy          verb = "buy"
	poll         verb = "poll"
	reuseKey     verb = "buy with the same key and another body"
	stop         verb = "fail, as an operator"
	pay          verb = "pay"
	cancel       verb = "cancel"
	refund       verb = "refund"
	writeOff     verb = "refund without restock"
	reportRefund verb = "report a refund"
	restocked    verb = "restock"
)

// answer is one call about a purchase, and what came of it.
type answer struct {
	verb       verb
	sent, got  time.Time
	outcome    outcome
	id, reason string
}

// write is one change to an order or a sale, with the answer to each time that it was sent.
type write struct {
	verb verb
	// key is a payment's or a refund's reference or a restock's idempotency key, and amount its money or units.
	key     string
	amount  int64
	sent    time.Time
	answers []outcome
	// The rest is for a reported refund: the units that it gives back, and the payment that it names, if any.
	units   int
	payment string
	// An early refund is sent before its payment or, if it is racing, at the same time.
	writeOff, early, racing bool
}

// outcome is the write's first answer.
func (w *write) outcome() outcome {
	if len(w.answers) == 0 {
		return silence
	}
	return w.answers[0]
}

// purchase is all that one client did and was told about one wish to buy. Only that client writes to it.
type purchase struct {
	sale       *sale
	buyer, key string
	quantity   int
	address    string
	metadata   map[string]string
	// newcomer marks the only purchase of its buyer.
	newcomer bool
	// id is empty until the purchase is known to be admitted.
	id      string
	answers []answer
	writes  []*write
}

func (p *purchase) note(a answer) outcome {
	p.id = cmp.Or(p.id, a.id)
	isWaiting := a.outcome == silence || a.verb == poll && a.outcome == queued // a long wait is kept as one answer
	if last := len(p.answers) - 1; last >= 0 && isWaiting && p.answers[last].outcome == a.outcome && p.answers[last].verb == a.verb {
		p.answers[last].got = a.got
	} else {
		p.answers = append(p.answers, a)
	}
	return a.outcome
}

func (p *purchase) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "purchase %s: %d of %s for %q, key %q, metadata %q", cmp.Or(p.id, "without an id"), p.quantity, p.sale.id, p.buyer, p.key, p.metadata)
	for _, a := range p.answers {
		fmt.Fprintf(&text, "\n  %s to %s  %s: %s %s", a.sent.Format(clock), a.got.Format(clock), a.verb, a.outcome, a.reason)
	}
	for _, w := range p.writes {
		fmt.Fprintf(&text, "\n  %s", w)
	}
	return text.String()
}

func (w *write) String() string {
	if w.key == "" {
		return fmt.Sprintf("%s  %s: %v", w.sent.Format(clock), w.verb, w.answers)
	}
	return fmt.Sprintf("%s  %s %d as %s: %v", w.sent.Format(clock), w.verb, w.amount, w.key, w.answers)
}

// record is what all the clients did and were told.
type record struct {
	mu        sync.Mutex
	purchases []*purchase
	sales     []*sale
	restocks  map[*sale][]*write
	// failedOver is set once a failover has lost writes, after which any gate may be wrong for a moment.
	failedOver bool
}

func (r *record) add(p *purchase) *purchase {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.purchases = append(r.purchases, p)
	return p
}

func (r *record) addSale(s *sale) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sales = append(r.sales, s)
}

func (r *record) addRestock(s *sale, w *write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restocks[s] = append(r.restocks[s], w)
}
