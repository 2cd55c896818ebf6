package experiments

import (
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
)

var stockRefuses = Experiment{
	Name:  "stock-refuses",
	Title: "A rollback: the first step refuses",
	Prediction: `Ann has bought the last unit, and a transaction for Bo begins. The stock service refuses, so the order
		service is never asked for an order. DTM sends the undo all the same, and it finds nothing to do.`,
	Story: func(s *stage.Stage) {
		s.Act("Bo asks for a unit that is gone")
		s.Sell(1)
		s.Buy("ann").Outcome()
		s.Begin()
		status := s.Transact(0, "bo").Wait()
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("DTM's status", status, dtmapi.Failed)
		s.Expect("requests for an order", len(s.Deliveries(stage.Do(rig.Order))), 0)
	},
}
