package experiments

import (
	"slices"

	"seckill/lab/faults"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var badPurchase = Experiment{
	Name:  "bad-purchase",
	Title: "One bad purchase in a batch",
	Prediction: `Three purchases share a transaction, and Ann's is over her limit. A branch is all or nothing, so the
		whole batch is rolled back, and if that were the end, Bo and Cy would fail for her fault. The refusal
		names her purchase, so the settler runs theirs again without it.`,
	Stack: rig.Options{Settings: map[string]string{"SECKILL_LANES": "1"}},
	Story: func(s *stage.Stage) {
		s.Act("The batch is the last word")
		s.Sell(9)
		s.Buy("ann").Outcome()
		s.Begin()
		s.Transact(0, "bo", "ann", "cy").Wait()
		s.ExpectDamage("Bo and Cy got nothing, and the only order is the old one", s.End().Orders, "ann unpaid")

		s.Act("The settler splits the batch")
		s.Sell(9)
		s.Buy("ann").Outcome()
		s.Begin()
		s.Forget("ann")
		busy := s.Trap(stage.Do(rig.Stock))
		di := s.Buy("di")
		busy.Await()
		s.Note("The settler is busy with di, so the next three purchases wait, and then share a batch.")
		bo, ann, cy := s.Buy("bo"), s.Buy("ann"), s.Buy("cy")
		busy.Release()
		others, culprit := []string{di.Outcome(), bo.Outcome(), cy.Outcome()}, ann.Outcome()
		s.ExpectUnits(s.End(), 4, 4)
		s.Expect("a batch of several was rolled back", slices.ContainsFunc(s.Deliveries(stage.Undo(rig.Stock)), func(undo faults.Delivery) bool {
			return len(stage.Buyers(undo.Call)) > 1
		}), true)
		s.Expect("di, bo and cy are told", others, []string{"ordered", "ordered", "ordered"})
		s.Expect("ann is told", culprit, "failed: limit_reached")
	},
}
