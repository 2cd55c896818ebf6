package experiments

import (
	"strings"
	"time"

	"gorm.io/gorm"

	"seckill/internal/loop"
	"seckill/lab/bank"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
)

const deposit = 5

var atDirtyWrite = Experiment{
	Name:  "at-dirty-write",
	Title: "A write that ignores AT's global lock",
	Prediction: `AT's debit has committed, so the database would let anyone change that account. If a deposit does,
		the rollback can only erase it or give up, and it gives up: the transfer is stuck. A deposit that
		respects the global lock waits for the rollback, and both end well.`,
	Plays: "at",
	Story: onBanks(2, func(s *stage.Stage, banks *stage.Banks) {
		s.Act("Without the global lock")
		depositBehindATsBack(s, banks)
		s.Act("With the global lock")
		depositInTurn(s, banks)
	}),
}

func depositBehindATsBack(s *stage.Stage, banks *stage.Banks) {
	transfer := banks.Begin(bank.AT)
	transfer.Unwanted = true
	add := func(amount int) {
		s.Check(banks.Pair[bank.East].DB.WithContext(s.Context()).
			Table("accounts").Where("pattern = ? AND id = ?", bank.AT, transfer.Account).Update("balance", gorm.Expr("balance + ?", amount)).Error)
	}
	credit := s.Trap(stage.Do(stage.West))
	outcome := banks.Start(transfer)
	credit.Await()
	add(deposit)
	s.Line("lab", "east", "deposit 5 with a plain UPDATE", screen.Green, "done")
	credit.Release()
	var complaint string
	s.Until("the rollback to fail", func() bool {
		failures, _, err := s.Rig.DTM.Failures(s.Context(), transfer.ID)
		for _, failure := range failures {
			if i := strings.Index(failure.LastError, "dirty row"); i >= 0 {
				complaint = failure.LastError[i:]
			}
		}
		return s.Check(err) && complaint != ""
	})
	s.Note("DTM repeats the cancel for ever. The bank's answer is: %s", complaint)
	stuck := banks.Rows("Now")
	s.ExpectDamage("The transfer is still", s.Status(transfer.ID), dtmapi.Aborting)
	s.ExpectDamage("Balances, which should be 105 and 100", stuck.Balances, [2]int{75, 100})

	s.Note("An operator takes the deposit out again, lets the rollback pass, and repeats the deposit.")
	add(-deposit)
	outcome()
	add(deposit)
	s.Expect("balances once mended", banks.End().Balances, [2]int{105, 100})
}

func depositInTurn(s *stage.Stage, banks *stage.Banks) {
	transfer := banks.Begin(bank.AT)
	transfer.Unwanted = true
	credit := s.Trap(stage.Do(stage.West))
	outcome := banks.Start(transfer)
	credit.Await()
	s.Line("lab", "east", "deposit 5 through RespectLocks", screen.Plain, "")
	deposited := make(chan error, 1)
	go func() { deposited <- banks.Pair[bank.East].Deposit(s.Context(), bank.AT, transfer.Account, deposit) }()
	s.Check(loop.Sleep(s.Context(), time.Second))
	s.Expect("the deposit is still waiting a second later", len(deposited) == 0, true)
	credit.Release()
	s.Check(<-deposited)
	s.Note("The lock is free, and the deposit has gone through.")
	ended, atEnd := outcome(), banks.End()
	s.Expect("the transfer is", ended, "refused at credit: unwanted")
	s.Expect("balances at the end", atEnd.Balances, [2]int{105, 100})
}
