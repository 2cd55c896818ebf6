package experiments

import (
	"net/http"

	"seckill/lab/stage"
	"seckill/stack/rig"
)

var duplicate = Experiment{
	Name:  "duplicate",
	Title: "A call is delivered twice",
	Prediction: `The stock service is a plain counter here, as in most tutorials. If it runs whatever arrives, a
		repeated call takes two units for one order. Behind the barrier, the same counter finds that it has
		handled the call, does nothing, and answers 200 again.`,
	Story: func(s *stage.Stage) {
		s.Act("A plain counter, without the barrier")
		s.ReplaceStockBranch(withoutBarrier(s.StockDB, counter))
		deliverTwice(s)
		s.ExpectUnits(s.End(), 2, 1)

		s.Act("The same counter, behind the barrier")
		s.ShowBarriers()
		s.ReplaceStockBranch(counter.Behind(s.StockBarrier()))
		status := deliverTwice(s)
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("the answer to the copy", status, http.StatusOK)
	},
}

func deliverTwice(s *stage.Stage) (status int) {
	s.Sell(3)
	s.Begin()
	s.Buy("ann").Outcome()
	s.Note("A second copy of the call to the stock service arrives.")
	return s.Repeat(s.Delivered(stage.Do(rig.Stock)).Call)
}
