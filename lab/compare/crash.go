package compare

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/lab/bank"
	"seckill/stack/process"
	"seckill/stack/rig"
)

const (
	crashCallers = 4 // for each pattern and workload
	// Nothing aims a kill, and about half of them find a given caller between its two writes.
	callerKills   = 8
	longestUptime = 100 * time.Millisecond
)

// crash kills the coordinator once and the caller several times, while every pattern is at work.
// The caller keeps no record, so nobody takes its transfers up again. Then it audits the books.
func (s *system) crash(ctx context.Context, results []*Result) error {
	if err := s.audit(ctx, results); err != nil {
		return err
	}
	if i := slices.IndexFunc(results, func(r *Result) bool { return !r.Balanced }); i >= 0 {
		return fmt.Errorf("the books of %s did not balance even before the caller's first crash", results[i].name())
	}
	caller := &process.Process{
		Name: "the caller", Path: s.coordinator.Path, Args: []string{"lab", "compare-caller"}, Log: filepath.Join(s.rig.Dir, "caller.log"),
		Env:   rig.Environment(map[string]string{"SECKILL_COMPARE_BANKS": string(jsonx.Marshal(s.banks.Config))}),
		Ready: func(context.Context) error { return nil },
	}
	defer caller.Kill()
	// A dead caller's XA and AT keep their rows until the timeout, so after its first death only the control is waited for.
	controls := slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.Pattern != bank.Plain })
	victims := append([]*process.Process{s.coordinator}, slices.Repeat([]*process.Process{caller}, callerKills)...)
	for i, victim := range victims {
		atWork := results
		if i > 1 {
			atWork = controls
		}
		if err := caller.Start(ctx); err != nil {
			return err
		}
		if err := s.awaitProgress(ctx, atWork); err != nil {
			return fmt.Errorf("%w\n%s", err, caller.LogTail())
		}
		if err := loop.Sleep(ctx, longestUptime+rand.N(longestUptime)); err != nil {
			return err
		}
		victim.Kill()
		if err := s.coordinator.Start(ctx); err != nil {
			return err
		}
	}
	return s.audit(ctx, results)
}

func (s *system) audit(ctx context.Context, results []*Result) error {
	if err := await(ctx, "every transaction to end and free its locks", s.banks.AtRest); err != nil {
		return err
	}
	for _, result := range results {
		found, err := s.banks.Audit(ctx, result.accounts(callers), opening)
		if err != nil {
			return err
		}
		result.Balanced, result.HalfDone = found == bank.Discrepancy{}, found.HalfDone
	}
	return nil
}

// SendTransfers is the program of the caller that Run kills. banks is the JSON of a bank.Config.
func SendTransfers(ctx context.Context, banks string) error {
	var config bank.Config
	if err := jsonx.Unmarshal([]byte(banks), &config); err != nil {
		return fmt.Errorf("read the banks' addresses: %w", err)
	}
	east, err := bank.Open(ctx, config, bank.East)
	if err != nil {
		return err
	}
	defer east.Close()
	caller := bank.NewCaller(config, east)
	loads, ctx := errgroup.WithContext(ctx)
	for _, result := range blankResults() {
		loads.Go(func() error {
			_, err := load{result: result, callers: crashCallers, refusals: true}.run(ctx, ctx, caller)
			return err
		})
	}
	return loads.Wait()
}
