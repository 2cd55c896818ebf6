package experiments

import (
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/faults"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

var middleState = Experiment{
	Name:  "middle-state",
	Title: "A saga's visible middle state, beside TCC's",
	Prediction: `Each step of a saga is final in its own database: halfway, a hold looks like any other, and the
		buyer can see the order before DTM has decided. A TCC's tries are marked as tentative: the hold
		is frozen, and the order is hidden until the decision.`,
	Plays: "saga, then tcc",
	Story: func(s *stage.Stage) {
		s.Mode = batch.Saga
		s.Act("Saga")
		lookInside(s, "ann held", "ann unpaid", true)

		s.Mode = batch.TCC
		s.Act("TCC")
		lookInside(s, "ann frozen", "ann pending", false)
	},
}

// lookInside stops a transaction after each of its two steps.
func lookInside(s *stage.Stage, hold, order string, visible bool) {
	s.Sell(3)
	s.Begin()
	secondStep := s.Trap(stage.Do(rig.Order))
	ann := s.Buy("ann")
	gid := secondStep.Await()
	s.Note("The lab holds back the second step, and looks.")
	afterOne := s.Rows("Now")

	reply := make(chan struct{})
	secondStep.Open(faults.Fault{HoldReply: reply})
	s.Delivered(stage.Do(rig.Order))
	s.Note("The lab holds back the reply. Nothing is decided: DTM's status is %q.", s.Status(gid))
	afterBoth := s.Rows("Now")
	_, err := shopapi.GetOwnOrder.Call(s.Context(), s.Rig.Buyer("ann"), shopapi.OrderPath{ID: ann.ID})
	if problem.Is(err, problem.NotFound) {
		s.Line("ann", "api", "read the order", screen.Red, "404")
	} else if s.Check(err) {
		s.Line("ann", "api", "read the order", screen.Green, "200")
	}
	close(reply)

	ann.Outcome()
	s.ExpectUnits(s.End(), 1, 1)
	s.Expect("holds after the first step", afterOne.Holds, hold)
	s.Expect("orders after the second step", afterBoth.Orders, order)
	s.Expect("ann could see her order before the decision", err == nil, visible)
}
