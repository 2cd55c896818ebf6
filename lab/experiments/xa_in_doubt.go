package experiments

import (
	"seckill/lab/bank"
	"seckill/lab/stage"
	"seckill/orchestrator/flow"
	"seckill/stack/rig"
)

var xaInDoubt = Experiment{
	Name:  "xa-in-doubt",
	Title: "The coordinator is killed after XA's prepare",
	Prediction: `Two banks have prepared a transfer under XA. Each has promised to commit, so neither may decide
		alone, and its account stays locked for as long as DTM is dead. Once DTM is back it rolls back
		what it had not decided, and commits what it had.`,
	Plays: "xa",
	Stack: rig.Options{Apart: true},
	Story: onBanks(2, func(s *stage.Stage, banks *stage.Banks) {
		killAt := func(call stage.Match) (whileDead, atEnd stage.BankRows, result flow.Result) {
			trap := s.Trap(call)
			outcome := banks.Start(banks.Begin(bank.XA))
			trap.Await()
			s.Kill(rig.Orchestrator)
			trap.Drop()
			whileDead = banks.Rows("Now")
			s.Restart(rig.Orchestrator)
			result = outcome().Result
			return whileDead, banks.End(), result
		}

		s.Act("kill -9 before the decision")
		whileDead, atEnd, result := killAt(stage.Op(rig.Orchestrator, "submit"))
		s.Expect("balances while DTM was dead", whileDead.Balances, [2]int{100, 100})
		s.ExpectDamage("Locked while DTM was dead", whileDead.Locked, "east and west")
		s.Expect("the transfer is", result, flow.Interrupted)
		s.Expect("balances at the end", atEnd.Balances, [2]int{100, 100})
		s.Expect("locked at the end", atEnd.Locked, "nothing")

		s.Act("kill -9 between the two commits")
		whileDead, atEnd, result = killAt(stage.Op(stage.West, "commit"))
		s.Expect("balances while DTM was dead", whileDead.Balances, [2]int{70, 100})
		s.ExpectDamage("Locked while DTM was dead", whileDead.Locked, "west")
		s.Expect("the transfer is", result, flow.Committed)
		s.Expect("balances at the end", atEnd.Balances, [2]int{70, 130})
		s.Expect("locked at the end", atEnd.Locked, "nothing")
	}),
}

// onBanks makes a story of some acts that is played on two banks, and not on the shop.
func onBanks(acts int, story func(*stage.Stage, *stage.Banks)) func(*stage.Stage) {
	return func(s *stage.Stage) {
		if banks := s.OpenBanks(acts); banks != nil {
			story(s, banks)
		}
	}
}
