package experiments

import (
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var orderRefuses = Experiment{
	Name:  "order-refuses",
	Title: "A rollback by the order service",
	Prediction: `Ann has her one unit, and the gate forgets it. The stock service takes a second unit for her, and
		commits. The order database refuses, by a CHECK on her limit. DTM undoes the stock's step, and
		the unit is for sale again.`,
	Story: func(s *stage.Stage) {
		s.Act("The gate is wrong about a buyer")
		Rollback(s)
	},
}

// Rollback plays a purchase that the order service refuses. The demo shows it too.
func Rollback(s *stage.Stage) {
	s.Sell(3)
	s.Buy("ann").Outcome()
	s.Begin()
	s.Forget("ann")
	undo := s.Trap(stage.Undo(rig.Stock))
	ann := s.Buy("ann")
	undo.Await()
	halfway := s.Books()
	s.Note("The databases disagree now: %d units are taken, and %d is ordered.", halfway.Taken(), halfway.Orders.Units())
	undo.Release()
	outcome := ann.Outcome()
	s.ExpectUnits(s.End(), 1, 1)
	s.Expect("units taken before the undo", halfway.Taken(), 2)
	s.Expect("ann is told", outcome, "failed: limit_reached")
}
