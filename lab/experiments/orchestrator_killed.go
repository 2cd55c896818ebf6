package experiments

import (
	"seckill/internal/batch"
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
)

var orchestratorKilled = Experiment{
	Name:  "orchestrator-killed",
	Title: "The orchestrator is killed halfway",
	Prediction: `DTM dies after its first call and before its second, so the databases disagree. It stored the
		transaction before it called anyone. Once it is back it finds the transaction unfinished, and
		finishes it. Ann only waits.`,
	Stack: rig.Options{Apart: true},
	Story: func(s *stage.Stage) {
		s.Act("kill -9 between DTM's two calls")
		s.Sell(3)
		s.Begin()
		second, halfDone := stage.Do(rig.Order), "ann held / none"
		if s.Mode == batch.TCC { // DTM's part of a TCC is the confirms, last branch first
			second, halfDone = stage.Op(rig.Stock, "confirm"), "ann frozen / ann unpaid"
		}
		secondCall := s.Trap(second)
		ann := s.Buy("ann")
		gid := secondCall.Await()
		s.Kill(rig.Orchestrator)
		secondCall.Drop()
		halfway := s.Rows("Now")
		s.Restart(rig.Orchestrator)
		outcome, status := ann.Outcome(), s.Outcome(gid)
		books := s.End()
		s.ExpectUnits(books, 1, 1)
		s.Expect("holds / orders while DTM was dead", halfway.Holds.String()+" / "+halfway.Orders.String(), halfDone)
		s.Expect("holds / orders at the end", books.Holds.String()+" / "+books.Orders.String(), "ann held / ann unpaid")
		s.Expect("the same transaction's status", status, dtmapi.Succeed)
		s.Expect("ann is told", outcome, "ordered")
	},
}
