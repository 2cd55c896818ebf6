package experiments

import (
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var twoWrites = Experiment{
	Name:  "two-writes",
	Title: "Two plain writes, with a crash between",
	Prediction: `A shop that writes to one database and then to the other loses the unit if it dies between them:
		the stock is taken, and nothing remembers that an order is due. If DTM has stored the plan first,
		the same crash only delays the order.`,
	Story: func(s *stage.Stage) {
		s.Act("Without a transaction")
		s.Sell(3)
		s.Begin()
		s.Plain("ann").Call(rig.Stock, "action")
		s.Note("The shop stops here, as in a crash. Only its memory knew of the second write.")
		s.ExpectUnits(s.End(), 1, 0)

		s.Act("With a transaction across both databases")
		s.Sell(3)
		s.Begin()
		secondWrite := s.Trap(stage.Do(rig.Order))
		ann := s.Buy("ann")
		secondWrite.Await()
		s.Kill(rig.API)
		secondWrite.Drop()
		s.Rows("Now")
		s.Restart(rig.API)
		outcome := ann.Outcome()
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("ann is told", outcome, "ordered")
	},
}
