package experiments

import (
	"seckill/lab/fixture"
	"seckill/lab/stage"
)

var buyerRetry = Experiment{
	Name:  "buyer-retry",
	Title: "A buyer sends a purchase again",
	Prediction: `Ann wants one unit, of a limit of two. She misses the answer and sends her request again. Without
		an idempotency key, the API cannot tell that from a second purchase. With one, she gets her first
		purchase back.`,
	Story: func(s *stage.Stage) {
		s.Act("Without an idempotency key")
		sendTwice(s, "")
		s.ExpectDamage("Orders for the one unit that ann wanted", len(s.End().Orders), 2)

		s.Act("With an idempotency key")
		same := sendTwice(s, "cart-1")
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("both answers name the same purchase", same, true)
	},
}

func sendTwice(s *stage.Stage, key string) (same bool) {
	s.Sell(3, fixture.Limit(2))
	s.Begin()
	first := s.BuyWithKey("ann", key)
	first.Outcome()
	s.Note("Ann's phone has lost its signal and never shows her that. She tries again.")
	second := s.BuyWithKey("ann", key)
	second.Outcome()
	return first.ID == second.ID
}
