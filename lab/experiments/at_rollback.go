package experiments

import (
	"seckill/lab/bank"
	"seckill/lab/stage"
)

var atRollback = Experiment{
	Name:  "at-rollback",
	Title: "AT rolls back from its undo log",
	Prediction: `Under AT the east bank commits its debit at once, together with an undo log: each changed row as it
		was before and after. Anyone can read the new balance. When the west bank refuses, the east bank
		writes the old rows back. Nobody has written code for that.`,
	Plays: "at",
	Story: onBanks(1, func(s *stage.Stage, banks *stage.Banks) {
		s.Act("The west bank refuses a transfer")
		transfer := banks.Begin(bank.AT)
		transfer.Unwanted = true
		credit := s.Trap(stage.Do(stage.West))
		outcome := banks.Start(transfer)
		credit.Await()
		halfway := banks.Rows("Now")
		credit.Release()
		ended, atEnd := outcome(), banks.End()
		s.Expect("balances before the decision", halfway.Balances, [2]int{70, 100})
		s.Expect("locked before the decision", halfway.Locked, "east")
		s.Expect("rows in the undo log then", len(halfway.Images), 2)
		s.Expect("the transfer is", ended, "refused at credit: unwanted")
		s.Expect("balances at the end", atEnd.Balances, [2]int{100, 100})
		s.Expect("rows in the undo log at the end", len(atEnd.Images), 0)
	}),
}
