package experiments

import (
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
)

var earlyUndo = Experiment{
	Name:  "early-undo",
	Title: "An undo comes for a step that never ran",
	Prediction: `Bo's call to the stock service never arrives, and his transaction is given up. DTM cannot know that
		the call had no effect, so it sends the undo. A plain counter gives back a unit that it never took:
		Ann's, which can now be sold twice. Behind the barrier, the same counter sees that it has never
		handled the call, and skips the undo.`,
	Story: func(s *stage.Stage) {
		s.Act("A plain counter, without the barrier")
		s.ReplaceStockBranch(withoutBarrier(s.StockDB, counter))
		undoWhatNeverRan(s)
		s.ExpectUnits(s.End(), 0, 1)

		s.Act("The same counter, behind the barrier")
		s.ShowBarriers()
		s.ReplaceStockBranch(counter.Behind(s.StockBarrier()))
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
	s.Note("The lab starts a transaction for %s that is given up if a call goes unanswered.", buyer)
	return s.Transact(1, buyer)
}
