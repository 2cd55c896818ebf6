package experiments

import (
	"seckill/lab/stage"
)

var redisWiped = Experiment{
	Name:  "redis-wiped",
	Title: "Redis is wiped during a sale",
	Prediction: `One unit of two is sold when Redis loses its data. A shop that then loads the sale's stock again
		sells three. The gate is rebuilt from the stock database, so it knows what is left, who has reached
		the limit, and which idempotency keys were used.`,
	Story: func(s *stage.Stage) {
		s.Act("Redis is the truth")
		s.Sell(2)
		s.Begin()
		shop := redisShop{s}
		shop.set(2)
		shop.sell("ann")
		s.WipeRedis()
		s.Note("The shop warms its cache again, as it did when the sale began.")
		shop.set(2)
		shop.sell("bo")
		shop.sell("cy")
		s.ExpectDamage("Orders for the two units", s.End().Orders.Units(), 3)

		s.Act("The databases are the truth")
		s.Sell(2)
		first := s.BuyWithKey("ann", "cart-1")
		first.Outcome()
		s.Begin()
		s.WipeRedis()
		replay := s.BuyWithKey("ann", "cart-1")
		replay.Outcome()
		another := s.BuyWithKey("ann", "cart-2").Outcome()
		bo, cy := s.Buy("bo").Outcome(), s.Buy("cy").Outcome()
		s.ExpectUnits(s.End(), 2, 2)
		s.Expect("ann's old key finds her old purchase", replay.ID == first.ID, true)
		s.Expect("with a new key, ann is told", another, "limit_reached")
		s.Expect("bo is told", bo, "ordered")
		s.Expect("cy is told", cy, "sold_out")
	},
}
