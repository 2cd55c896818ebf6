package experiments

import (
	"seckill/internal/batch"
	"seckill/lab/faults"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var lostReply = Experiment{
	Name:  "lost-reply",
	Title: "A lost reply",
	Prediction: `The order service commits, and its reply is lost. A shop that takes silence for a no gives the
		stock back, and is left with an order without stock. DTM takes silence for "unknown",
		and goes on until it has an answer. Then there is one order, and one unit is taken.`,
	Story: func(s *stage.Stage) {
		s.Act("Silence is taken for a no")
		s.Sell(3)
		s.Begin()
		s.Once(stage.Do(rig.Order), faults.Fault{DropReply: true})
		plain := s.Plain("ann")
		if plain.Call(rig.Stock, "action") && !plain.Call(rig.Order, "action") {
			plain.Call(rig.Stock, "compensate")
		}
		s.ExpectUnits(s.End(), 0, 1)

		s.Act("Silence is taken for unknown")
		s.Sell(3)
		s.Begin()
		s.Once(stage.Do(rig.Order), faults.Fault{DropReply: true})
		outcome := s.Buy("ann").Outcome()
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("ann is told", outcome, "ordered")
		s.Expect("the order was asked for again", len(s.Deliveries(stage.Do(rig.Order))) > 1, true)
		s.Expect("the stock was given back in between", len(s.Deliveries(stage.Undo(rig.Stock))) > 0, s.Mode == batch.TCC)
	},
}
