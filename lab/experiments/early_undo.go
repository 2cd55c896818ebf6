package experiments

import (
	"seckill/internal/batch"
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
)

var earlyUndo = Experiment{
	Name:  "early-undo",
	Title: "A compensation comes before its action",
	Prediction: `Bo's call to the stock service never arrives, and his transaction is given up. DTM cannot know that
		the call had no effect, so it sends the undo. A plain counter gives back a unit that it never took:
		Ann's, which can now be sold twice. The barrier sees that the action has no row, and skips the undo.`,
	Story: func(s *stage.Stage) {
		s.Act("A plain counter, without the barrier")
		s.ReplaceStockBranch(withoutBarrier(s.StockDB, counter))
		undoWhatNeverRan(s)
		s.ExpectUnits(s.End(), 0, 1)

		s.Act("The stock service, behind its barrier")
		status := undoWhatNeverRan(s)
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("DTM's status", status, dtmapi.Failed)
		s.Expect("the undo was delivered", len(s.Deliveries(stage.Undo(rig.Stock))) > 0, true)
	},
}

func undoWhatNeverRan(s *stage.Stage) dtmapi.Status {
	s.Sell(1)
	s.Buy("ann").Outcome()
	s.Begin()
	s.Cut(stage.Do(rig.Stock))
	return impatient(s, "bo").Wait()
}

// impatient starts a transaction that is given up as soon as one call goes unanswered.
func impatient(s *stage.Stage, buyer string) stage.Work {
	if s.Mode == batch.Saga {
		s.Note("The settler's sagas never give up, so the lab starts one of its own, with a timeout of a second.")
	} else {
		s.Note("The lab starts a TCC of its own, so that no settler runs the purchase again.")
	}
	return s.Transact(1, buyer)
}
