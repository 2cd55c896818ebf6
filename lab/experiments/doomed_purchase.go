package experiments

import (
	"seckill/internal/batch"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var doomedPurchase = Experiment{
	Name:  "doomed-purchase",
	Title: "A doomed purchase holds the last unit",
	Prediction: `Ann's second purchase is over her limit, and will be rolled back. Until then it has the last unit, so
		Bo hears that the sale is sold out, although the unit will be for sale a moment later. Neither pattern
		prevents that. A saga's hold looks like any other meanwhile, and a TCC's is marked as frozen.`,
	Plays: "saga, then tcc",
	Story: func(s *stage.Stage) {
		s.Mode = batch.Saga
		s.Act("Saga")
		holdTheLastUnit(s, "ann held, ann held")

		s.Mode = batch.TCC
		s.Act("TCC")
		holdTheLastUnit(s, "ann held, ann frozen")
	},
}

func holdTheLastUnit(s *stage.Stage, holds string) {
	s.Sell(2)
	s.Buy("ann").Outcome()
	s.Begin()
	refusal := s.Trap(stage.Do(rig.Order))
	s.Forget("ann")
	ann := s.Buy("ann")
	refusal.Await()
	s.Note("The lab holds back the call that the order service is going to refuse.")
	meanwhile := s.Rows("Now")
	tooEarly := s.Buy("bo").Outcome()
	refusal.Release()
	doomed := ann.Outcome()
	s.AwaitRemaining(1)
	s.Note("The unit is for sale again, and nobody has told Bo. He happens to try once more.")
	later := s.BuyWithKey("bo", "cart-2").Outcome()
	s.ExpectUnits(s.End(), 2, 2)
	s.Expect("holds while the doomed purchase ran", meanwhile.Holds, holds)
	s.Expect("bo was told then", tooEarly, "sold_out")
	s.Expect("ann is told", doomed, "failed: limit_reached")
	s.Expect("bo is told later", later, "ordered")
}
