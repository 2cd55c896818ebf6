package flow_test

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/orchestrator/flow"
)

func ExampleSaga() {
	flows, east, west := twoBanks()
	defer east.close()
	defer west.close()
	debit := east.serve("debit", barrier.Branch[int]{Do: withdraw, Undo: deposit})
	credit := west.serve("credit", barrier.Branch[int]{Do: deposit})

	for _, amount := range []int{30, 80} {
		outcome, err := flows.Run(context.Background(), fmt.Sprint("saga-", amount), flow.Saga(debit.With(amount), credit.With(amount)))
		fmt.Println(outcome, err, east.balance(), west.balance())
	}
	// Output:
	// committed <nil> 70 130
	// refused at debit: insufficient_funds <nil> 70 130
}

func ExampleTCC() {
	flows, east, west := twoBanks()
	defer east.close()
	defer west.close()
	debit := east.serve("debit", barrier.Branch[int]{Do: withdraw, Undo: deposit})
	credit := west.serve("credit", barrier.Branch[int]{Confirm: deposit}) // nobody can spend the money before the decision

	outcome, err := flows.Run(context.Background(), "tcc-30", flow.TCC(debit.With(30), credit.With(30)))
	fmt.Println(outcome, err, east.balance(), west.balance())
	// Output: committed <nil> 70 130
}

// The deposit has no undo, and is taken back all the same. With flow.XA the result is the same.
func ExampleClient_Global() {
	flows, east, west := twoBanks()
	defer east.close()
	defer west.close()
	debit := east.serve("debit", barrier.Branch[int]{Do: withdraw})
	credit := west.serve("credit", barrier.Branch[int]{Do: deposit})

	outcome, err := flows.Global(context.Background(), "at-500", flow.AT, func(ctx context.Context) error {
		if err := credit.Call(ctx, 500); err != nil {
			return err
		}
		return debit.Call(ctx, 500)
	})
	fmt.Println(outcome, err, east.balance(), west.balance())
	// Output: refused at debit: insufficient_funds <nil> 100 100
}

func ExampleMessage() {
	flows, east, west := twoBanks()
	defer east.close()
	defer west.close()
	credit := west.serve("credit", barrier.Branch[int]{Do: deposit})
	sender := flow.Sender{
		Commit:   east.guard.Sender(func(tx *gorm.DB) error { return withdraw(tx, barrier.Call[int]{Payload: 30}) }),
		CheckURL: east.mount("check", east.guard.CheckHandler()),
	}

	outcome, err := flows.Run(context.Background(), "message-30", flow.Message(sender, credit.With(30)))
	fmt.Println(outcome, err, east.balance(), west.balance())
	// Output: committed <nil> 70 130
}
