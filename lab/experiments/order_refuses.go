package experiments

import (
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
)

var orderRefuses = Experiment{
	Name:  "order-refuses",
	Title: "A rollback: the second step refuses",
	Prediction: `A buyer may have one unit, and Ann has hers. A transaction for a second one begins. The stock service
		knows nothing of limits, takes a unit and commits. The order service refuses. A commit cannot be
		rolled back, so DTM has the stock service give the unit back.`,
	Story: func(s *stage.Stage) {
		s.Act("Ann asks for one unit too many")
		Rollback(s)
	},
}

// Rollback plays a transaction that the order service refuses. The demo shows it too.
func Rollback(s *stage.Stage) {
	s.Sell(3)
	s.Buy("ann").Outcome()
	s.Begin()
	undo := s.Trap(stage.Undo(rig.Stock))
	second := s.Transact(0, "ann")
	undo.Await()
	s.Note("The stock service is next to undo its step. Until it has, the databases disagree.")
	halfway := s.Rows("Now")
	undo.Release()
	status := second.Wait()
	s.ExpectUnits(s.End(), 1, 1)
	s.Expect("units taken before the undo", halfway.Taken(), 2)
	s.Expect("DTM's status", status, dtmapi.Failed)
}
