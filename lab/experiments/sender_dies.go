package experiments

import (
	"context"
	"errors"
	"time"

	"seckill/lab/bank"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

var senderDies = Experiment{
	Name:  "sender-dies",
	Title: "A message's sender dies before its submit",
	Prediction: `A bank that commits a debit and then sends word of it loses the money if it dies in between. With a
		two-phase message it first leaves the message with DTM. If no submit follows, DTM asks the bank's
		database whether the debit committed, and delivers the message only if it did.`,
	Plays: "message",
	Story: onBanks(3, func(s *stage.Stage, banks *stage.Banks) {
		s.Act("Commit, and then send")
		s.Check(banks.Write(s.Context(), bank.East, banks.Begin(bank.Plain)))
		s.Note("The sender stops here, as in a crash. Only its memory knew of the credit.")
		s.ExpectDamage("Balances", banks.End().Balances, [2]int{70, 100})

		s.Act("A two-phase message, whose sender dies after its commit")
		transfer := banks.Begin(bank.Message)
		status := sendAndDie(s, banks, transfer, func() {
			s.Check(banks.Sender(transfer).Commit(s.Context(), transfer.ID))
			s.Line("lab", "east", "debit, with a barrier row for the message", screen.Green, "committed")
		})
		s.Expect("balances", banks.End().Balances, [2]int{70, 130})
		s.Expect("the message's status", status, dtmapi.Succeed)

		s.Act("A two-phase message, whose sender dies before its commit")
		transfer = banks.Begin(bank.Message)
		status = sendAndDie(s, banks, transfer, func() {})
		s.Note("The sender was only slow after all, and tries its debit now.")
		late := banks.Sender(transfer).Commit(s.Context(), transfer.ID)
		s.Expect("balances", banks.End().Balances, [2]int{100, 100})
		s.Expect("the message's status", status, dtmapi.Failed)
		s.Expect("the barrier has refused the late debit", late != nil, true)
	}),
}

// sendAndDie prepares a message, runs lastAct, and does no more. It returns how DTM ends the message.
func sendAndDie(s *stage.Stage, banks *stage.Banks, transfer bank.Transfer, lastAct func()) dtmapi.Status {
	errDied := errors.New("the sender has died")
	check := s.Trap(stage.Op(stage.East, "msg")) // on a slow machine DTM could ask too early
	sender := banks.Sender(transfer)
	sender.Commit = func(context.Context, string) error {
		lastAct()
		return errDied
	}
	plan := flow.Message(sender, banks.Credit.With(transfer))
	plan.Timeout = 2 * time.Second
	if err := banks.Flows.Start(s.Context(), transfer.ID, plan); !errors.Is(err, errDied) {
		s.Check(err)
	}
	s.Note("The sender stops here, as in a crash. DTM waits for the submit until its timeout.")
	check.Release()
	return s.Outcome(transfer.ID)
}
