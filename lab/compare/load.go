package compare

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/lab/bank"
	"seckill/orchestrator/flow"
)

const (
	// callers is how many transfers are under way at once while a pattern is measured.
	callers = 16
	// A wanted transfer moves a round amount and an unwanted one moves 1, so a balance that is not round shows a debit that will be undone.
	roundAmount, unwantedAmount = 100, 1
	unwantedEvery               = 10
)

// load is callers that each send one transfer after the other.
type load struct {
	result  *Result
	callers int
	// refusals makes every tenth transfer an unwanted one.
	refusals bool
}

// tally is what became of a load's transfers.
type tally struct {
	// times has how long each committed transfer took, shortest first.
	times       []time.Duration
	interrupted int
	elapsed     time.Duration
}

// run starts transfers until sending ends, at least one for each caller, and waits for their outcomes.
func (l load) run(ctx, sending context.Context, caller bank.Caller) (result tally, _ error) {
	var mutex sync.Mutex
	accounts, began := l.result.accounts(l.callers), time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for i := range l.callers {
		group.Go(func() error {
			for n := i; n == i || sending.Err() == nil; n++ {
				transfer := bank.Transfer{ID: rand.Text(), Pattern: accounts.Pattern, Account: accounts.IDs[i%len(accounts.IDs)], Amount: roundAmount}
				if l.refusals && n%unwantedEvery == unwantedEvery-1 {
					transfer.Amount, transfer.Unwanted = unwantedAmount, true
				}
				patient, cancel := context.WithTimeout(ctx, patience)
				sent := time.Now()
				outcome, err := caller.Send(patient, transfer)
				took := time.Since(sent)
				cancel()
				if err != nil {
					return err
				}
				mutex.Lock()
				result.add(outcome, took)
				mutex.Unlock()
			}
			return nil
		})
	}
	err := group.Wait()
	result.elapsed = time.Since(began)
	slices.Sort(result.times)
	return result, err
}

func (t *tally) add(outcome flow.Outcome, took time.Duration) {
	switch outcome.Result {
	case flow.Committed:
		t.times = append(t.times, took)
	case flow.Interrupted:
		t.interrupted++
	}
}

// each divides a total among the committed transfers.
func (t tally) each(total float64) float64 { return total / float64(max(len(t.times), 1)) }

// percentile is the shortest time within which that share of the transfers committed.
func (t tally) percentile(percent int) time.Duration {
	if len(t.times) == 0 {
		return 0
	}
	return t.times[(len(t.times)*percent+99)/100-1]
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
