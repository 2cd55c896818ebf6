package experiments

import (
	"net/http"

	"seckill/lab/faults"
	"seckill/lab/stage"
	"seckill/stack/rig"
	stocksvc "seckill/stock-svc"
)

var lateAction = Experiment{
	Name:  "late-action",
	Title: "A step arrives after its undo",
	Prediction: `Bo's call to the stock service is stuck in the network. His transaction is given up, its undo finds
		nothing to do, and then the call arrives. Without the barrier it takes a unit that nobody will ever
		give back. With it, the undo has left a placeholder where the call would be noted, so the call is refused.`,
	Story: func(s *stage.Stage) {
		s.Act("The stock service's own code, without the barrier")
		s.ReplaceStockBranch(withoutBarrier(s.StockDB, stocksvc.Branch()))
		arriveAfterTheUndo(s)
		s.ExpectUnits(s.End(), 1, 0)

		s.Act("The same code, behind the barrier")
		s.ShowBarriers()
		status := arriveAfterTheUndo(s)
		s.ExpectUnits(s.End(), 0, 0)
		s.Expect("the answer to the late call", status, http.StatusConflict)
	},
}

func arriveAfterTheUndo(s *stage.Stage) (status int) {
	s.Sell(3)
	s.Begin()
	stuck := make(chan struct{})
	s.Once(stage.Do(rig.Stock), faults.Fault{Hold: stuck, Overtake: true})
	s.Cut(stage.Do(rig.Stock)) // any retry
	impatient(s, "bo").Wait()
	s.Note("The transaction is over. Its first call, stuck in the network until now, arrives.")
	close(stuck)
	return s.Delivered(stage.Do(rig.Stock)).Status
}
