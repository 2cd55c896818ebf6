package experiments

import (
	"sync"

	"seckill/lab/stage"
)

var checkThenAct = Experiment{
	Name:  "check-then-act",
	Title: "Check, then act, beside Lua",
	Prediction: `Four buyers want the last unit at once. A shop that reads the stock in one Redis call and lowers it
		in another lets all four through. The gate does both in one Lua script, which Redis runs to its end
		before any other command: one buyer wins.`,
	Story: func(s *stage.Stage) {
		buyers := []string{"ann", "bo", "cy", "di"}

		s.Act("GET, then DECR")
		s.Sell(1)
		s.Begin()
		shop := redisShop{s}
		shop.set(1)
		s.Note("The lab makes sure of the bad timing: each request reads before any has written.")
		var reading sync.WaitGroup
		reading.Add(len(buyers))
		stage.AtOnce(buyers, func(buyer string) {
			left := shop.get(buyer)
			reading.Done()
			reading.Wait()
			if left > 0 {
				shop.take(buyer)
				shop.order(buyer)
			}
		})
		s.ExpectDamage("Orders for the one unit", s.End().Orders.Units(), len(buyers))

		s.Act("One Lua script")
		s.Sell(1)
		s.Begin()
		outcomes := s.Rush(buyers...)
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("buyers told ordered", outcomes["ordered"], 1)
		s.Expect("buyers told sold_out by the gate", outcomes["sold_out"], len(buyers)-1)
	},
}
