package compare

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
	"seckill/lab/bank"
)

const (
	// outage is how long the coordinator stays dead.
	outage = 3 * time.Second
	// outageCallers is for each pattern and workload. They are enough for the kill to find some transfer at each of its steps.
	outageCallers = 8
	writePause    = 200 * time.Millisecond
)

// measureBlocking kills the coordinator while every pattern is at work. No more transfers start. Until those
// under way have ended, a local writer keeps writing to each of their paying accounts, and notes its longest wait.
func (s *system) measureBlocking(ctx context.Context, results []*Result) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()
	writing, stopWriting := context.WithCancel(ctx)
	defer stopWriting()
	var loads, writers errgroup.Group
	for _, result := range results {
		loads.Go(func() error {
			_, err := load{result: result, callers: outageCallers}.run(ctx, sending, s.banks.Caller)
			return err
		})
	}
	if err := s.awaitProgress(ctx, results); err != nil {
		return err
	}
	s.coordinator.Kill()
	stopSending()

	var mutex sync.Mutex
	for _, result := range results {
		for _, account := range result.accounts(outageCallers).IDs {
			writers.Go(func() error {
				for loop.Sleep(writing, writePause) == nil {
					began := time.Now()
					if err := s.banks.Pair[bank.East].Deposit(ctx, result.Pattern, account, 0); err != nil {
						return err
					}
					mutex.Lock()
					result.Blocked = max(result.Blocked, milliseconds(time.Since(began)))
					mutex.Unlock()
				}
				return nil
			})
		}
	}
	if err := cmp.Or(loop.Sleep(ctx, outage), s.coordinator.Start(ctx)); err != nil {
		return err
	}
	if err := loads.Wait(); err != nil {
		return err
	}
	stopWriting()
	return writers.Wait()
}
