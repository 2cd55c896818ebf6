package stage

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/lab/screen"
	"seckill/seckill-api/shopapi"
)

// Act starts a part of the story, with the real stock service and a network without faults.
func (s *Stage) Act(title string) {
	s.mu.Lock()
	s.act = act{}
	s.mu.Unlock()
	s.standIn.branch.Store(nil)
	if s.Check(s.screen.Err()) {
		s.screen.Heading(title)
	}
}

// Sell opens a new sale, by default with a limit of one unit for each buyer. Purchases made before Begin set the scene unseen.
func (s *Stage) Sell(units int64, terms ...fixture.Term) {
	s.sales++
	sale := fmt.Sprint(s.Mode, "-", s.sales)
	_, err := fixture.Open(s.ctx, s.Rig, sale, s.Mode, units, terms...)
	s.Check(err)
	_, err = s.Rig.Operator.Sale(s.ctx, sale) // builds the gate
	s.Check(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.act.sale = sale
}

// Sale is the id of the act's sale.
func (s *Stage) Sale() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.act.sale
}

// AwaitRemaining waits until the API shows that many units for sale.
func (s *Stage) AwaitRemaining(units int64) {
	s.Until(fmt.Sprint(units, " units to be for sale"), func() bool {
		shown, err := s.Rig.Operator.Sale(s.ctx, s.Sale())
		return s.Check(err) && shown.Remaining == units
	})
}

// Begin shows the rows as they are, and starts the timeline.
func (s *Stage) Begin() {
	s.Rows("Before")
	s.startTimeline()
}

func (s *Stage) startTimeline() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.act.began, s.act.deliveries = time.Now(), nil
}

// End stops the timeline, and shows the rows as they are.
func (s *Stage) End() Books {
	s.Quiet()
	return s.Rows("After")
}

// Purchase is a request that a buyer has sent.
type Purchase struct {
	Buyer string
	// ID is empty if the gate refused the request.
	ID string

	stage   *Stage
	refusal problem.Code
}

// Buy has buyer ask the API for one unit, with no idempotency key.
func (s *Stage) Buy(buyer string) Purchase { return s.BuyWithKey(buyer, "") }

// BuyWithKey is Buy with an idempotency key.
func (s *Stage) BuyWithKey(buyer, key string) Purchase {
	what := "buy a unit"
	if key != "" {
		what += ", with the key " + key
	}
	s.Line(buyer, "api", what, screen.Plain, "")
	admitted, err := fixture.Sale{ID: s.Sale(), Stack: s.Rig}.Request(s.ctx, buyer, key, 0)
	purchase := Purchase{Buyer: buyer, ID: admitted.ID, stage: s}
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		purchase.refusal = refusal.Code
	} else {
		s.Check(err)
	}
	return purchase
}

// Outcome waits for the purchase to end. It returns "ordered", "failed: " and a reason, or the code of the gate's refusal.
func (p Purchase) Outcome() string {
	s, outcome, style := p.stage, string(p.refusal), screen.Red
	s.Until(p.Buyer+"'s purchase to end", func() bool {
		if p.refusal != "" {
			return true
		}
		purchase, err := s.Rig.Buyer(p.Buyer).Purchase(s.ctx, s.Sale(), p.ID, 5)
		outcome = fixture.Outcome(purchase, err)
		return s.Check(err) && purchase.Status != shopapi.Queued
	})
	if outcome == string(shopapi.Ordered) {
		style = screen.Green
	}
	s.Line("api", p.Buyer, "the purchase's outcome", style, outcome)
	return outcome
}

// Rush has all buyers buy at once, and counts their outcomes.
func (s *Stage) Rush(buyers ...string) map[string]int {
	return fixture.Crowd(len(buyers), func(i int) string { return s.Buy(buyers[i]).Outcome() })
}

// AtOnce runs visit for all buyers side by side, and waits for them.
func AtOnce(buyers []string, visit func(buyer string)) {
	var crowd sync.WaitGroup
	for _, buyer := range buyers {
		crowd.Go(func() { visit(buyer) })
	}
	crowd.Wait()
}
