package patterns_test

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"time"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/orchestrator/flow"
)

const (
	control         = "plain"
	accounts        = 4
	callersEach     = 3
	pauseInTransfer = 30 * time.Millisecond
)

var patterns = []string{"saga", "tcc", "xa", "at", "message"}

type caller struct {
	flows         *flow.Client
	debit, credit flow.Branch[transfer]
	checkURL      string
	banks         [2]*gorm.DB
	sender        *barrier.Guard
}

func newCaller(ctx context.Context, w world) (c caller, err error) {
	c = caller{
		flows: w.flows(), checkURL: w.URLs[0] + "/check",
		debit:  flow.Branch[transfer]{Name: "debit", URL: w.URLs[0] + "/branch"},
		credit: flow.Branch[transfer]{Name: "credit", URL: w.URLs[1] + "/branch"},
	}
	var creditErr error
	c.banks[0], c.sender, err = openBank(ctx, w.DSNs[0])
	c.banks[1], _, creditErr = openBank(ctx, w.DSNs[1])
	return c, errors.Join(err, creditErr)
}

func (c caller) send(ctx context.Context, t transfer) (flow.Outcome, error) {
	both := func(ctx context.Context) error {
		if err := c.debit.Call(ctx, t); err != nil {
			return err
		}
		return c.credit.Call(ctx, t)
	}
	switch t.Pattern {
	case "saga":
		return c.flows.Run(ctx, t.ID, flow.Saga(c.debit.With(t), c.credit.With(t)))
	case "tcc":
		return c.flows.Run(ctx, t.ID, flow.TCC(c.debit.With(t), c.credit.With(t)))
	case "xa":
		return c.flows.Global(ctx, t.ID, flow.XA, both)
	case "at":
		return c.flows.Global(ctx, t.ID, flow.AT, both)
	case "message":
		pay := c.sender.Sender(func(tx *gorm.DB) error {
			if t.Unwanted { // only a message's sender can refuse
				return barrier.Refuse("unwanted")
			}
			return book(tx, t, -t.Amount)
		})
		return c.flows.Run(ctx, t.ID, flow.Message(flow.Sender{Commit: pay, CheckURL: c.checkURL}, c.credit.With(t)))
	}
	// The control makes two local transactions. It never refuses, so only a crash can part them.
	t.Unwanted = false
	if err := c.banks[0].Transaction(func(tx *gorm.DB) error { return book(tx, t, -t.Amount) }); err != nil {
		return flow.Outcome{}, err
	}
	time.Sleep(10 * pauseInTransfer)
	return flow.Outcome{}, c.banks[1].Transaction(func(tx *gorm.DB) error { return book(tx, t, t.Amount) })
}

// sendTransfers is the program of the caller's process. It runs until it is killed, and never takes a transfer up again.
func sendTransfers(ctx context.Context, w world) error {
	c, err := newCaller(ctx, w)
	if err != nil {
		return err
	}
	for i, pattern := range append(patterns, control) {
		for j := range callersEach {
			go func() {
				random := mathrand.New(mathrand.NewPCG(w.Seed, uint64(i*callersEach+j)))
				for {
					_, _ = c.send(ctx, transfer{ID: rand.Text(), Pattern: pattern, Account: 1 + random.IntN(accounts), Amount: 1 + random.IntN(99), Unwanted: random.IntN(4) == 0})
					if pattern != control {
						time.Sleep(pauseInTransfer)
					}
				}
			}()
		}
	}
	select {}
}
