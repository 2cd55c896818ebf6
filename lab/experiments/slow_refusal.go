package experiments

import (
	"seckill/internal/batch"
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
	stocksvc "seckill/stock-svc"
)

var slowRefusal = Experiment{
	Name:  "slow-refusal",
	Title: "A refusal that is not final",
	Prediction: `The sale is sold out, and DTM's first call for Bo is slow. Its retry is refused, and the saga is
		rolled back. Then the slow call arrives. DTM's own barrier skips it and answers 200, so DTM goes on
		and creates an order without stock. Our barrier has stored the refusal, and repeats it.`,
	Only: batch.Saga,
	Why:  "DTM never repeats a TCC's try, so no second delivery can overtake the first",
	Story: func(s *stage.Stage) {
		s.Act("DTM's barrier as it comes")
		s.ReplaceStockBranch(withTextbookBarrier(s.StockDB, stocksvc.Branch()))
		status := overtakeTheSlowCall(s)
		s.ExpectUnits(s.End(), 1, 2)
		s.Expect("DTM's status", status, dtmapi.Failed)

		s.Act("With refusals that are final")
		status = overtakeTheSlowCall(s)
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("DTM's status", status, dtmapi.Failed)
		s.Expect("requests for an order", len(s.Deliveries(stage.Do(rig.Order))), 0)
	},
}

func overtakeTheSlowCall(s *stage.Stage) dtmapi.Status {
	s.ShowBarriers()
	s.Sell(1)
	s.Buy("ann").Outcome()
	s.Begin()
	slow := s.TrapFirst(stage.Do(rig.Stock))
	saga := s.Transact(0, "bo")
	slow.Await()
	s.Note("DTM's call to the stock service is slow. While it waits, DTM's recovery runs the saga too.")
	s.Check(s.Rig.DTM.RetryNow(s.Context(), saga.GID))
	s.Outcome(saga.GID)
	s.Note("The slow call arrives. The part of DTM that sent it does not know that the saga is over.")
	slow.Release()
	return saga.Wait()
}
