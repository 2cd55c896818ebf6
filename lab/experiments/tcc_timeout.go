package experiments

import (
	"strings"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var tccTimeout = Experiment{
	Name:  "tcc-timeout",
	Title: "A TCC times out",
	Prediction: `The settler dies between its two tries, and leaves a unit frozen. Nobody will submit or abort this
		transaction, so DTM cancels it when its time is up. A timeout is no refusal: the purchase is still
		queued, and the next settler runs it again.`,
	Only:  batch.TCC,
	Why:   "our sagas have no timeout: DTM holds their whole plan, and goes forward without the settler",
	Stack: rig.Options{Apart: true},
	Story: func(s *stage.Stage) {
		s.Act("The settler dies between its tries")
		s.Sell(3)
		s.Begin()
		secondTry := s.Trap(stage.Do(rig.Order))
		ann := s.Buy("ann")
		gid := secondTry.Await()
		s.Kill(rig.API)
		secondTry.Drop()
		abandoned := s.Rows("Now")

		s.Note("The timeout is 10 seconds. To spare you the wait, the lab makes the transaction that much older.")
		s.Check(s.DTMDB.Table("trans_global").Where("gid = ?", gid).Update("create_time", gorm.Expr("create_time - INTERVAL 10 SECOND")).Error)
		s.Check(s.Rig.DTM.RetryNow(s.Context(), gid))
		s.Outcome(gid)
		cancelled := s.Rows("Now")
		transaction, err := s.Rig.DTM.Find(s.Context(), gid)
		s.Check(err)

		s.Restart(rig.API)
		outcome := ann.Outcome()
		s.ExpectUnits(s.End(), 1, 1)
		s.Expect("holds after the crash", abandoned.Holds, "ann frozen")
		s.Expect("DTM gave a timeout as its reason", strings.HasPrefix(transaction.RollbackReason, "Timeout"), true)
		s.Expect("units taken after the timeout", cancelled.Taken(), 0)
		s.Expect("ann is told", outcome, "ordered")
	},
}
