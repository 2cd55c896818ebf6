// Package compare runs the same bank transfer in every pattern, on a throw-away stack, and measures
// what each costs and what each protects from. docs/patterns.md explains the results.
package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"seckill/lab/bank"
	"seckill/stack/rig"
)

// Workload says which accounts the transfers use.
type Workload string

const (
	// Hot sends every transfer to one account, as a flash sale sends every purchase to one row.
	Hot Workload = "hot"
	// Spread gives each caller an account of its own.
	Spread Workload = "spread"
)

// Options says how to run the comparison.
type Options struct {
	// Duration is how long each pattern is timed on each workload.
	Duration time.Duration
	// Rig runs the coordinator. Its Binary also runs the caller that is killed.
	Rig      rig.Options
	Progress io.Writer
}

// Result is what was measured of one pattern on one workload.
type Result struct {
	Pattern  bank.Pattern `json:"pattern"`
	Workload Workload     `json:"workload"`

	// The rate and the times are those of the transfers that committed. Interrupted counts the others.
	PerSecond   float64 `json:"per_second"`
	P50         float64 `json:"p50_ms"`
	P99         float64 `json:"p99_ms"`
	Committed   int     `json:"committed"`
	Interrupted int     `json:"interrupted"`
	// BankCommits and CoordinatorCommits are for each transfer. An XA prepare counts as one.
	BankCommits        float64 `json:"bank_commits"`
	CoordinatorCommits float64 `json:"coordinator_commits"`
	// Locked is how long each transfer keeps the paying account from other writers.
	Locked float64 `json:"locked_ms"`

	// Of a reader's Reads of both banks, some found a wrong total, and some a debit that was later undone.
	Reads           int `json:"reads"`
	WrongTotalReads int `json:"wrong_total_reads"`
	UndoneReads     int `json:"undone_reads"`

	// Blocked is the longest wait of a local write to a paying account, once the coordinator has been killed.
	Blocked float64 `json:"blocked_ms"`
	// Balanced says whether the books agree after the crashes. HalfDone counts the transfers that only one bank has.
	Balanced bool `json:"balanced"`
	HalfDone int  `json:"half_done"`
}

// accounts returns the accounts that a number of callers use.
func (r Result) accounts(callers int) bank.Accounts {
	if r.Workload == Hot {
		return bank.Accounts{Pattern: r.Pattern, IDs: []int{1}}
	}
	used := bank.Accounts{Pattern: r.Pattern}
	for i := range callers {
		used.IDs = append(used.IDs, i+2)
	}
	return used
}

func (r Result) name() string { return fmt.Sprintf("%s, %s", r.Pattern, r.Workload) }

// blankResults lists every pattern on every workload.
func blankResults() (results []*Result) {
	for _, workload := range []Workload{Hot, Spread} {
		for _, pattern := range bank.Patterns {
			results = append(results, &Result{Pattern: pattern, Workload: workload})
		}
	}
	return results
}

// Run measures each pattern alone, and then puts them all through the same crashes.
func Run(ctx context.Context, options Options) ([]*Result, error) {
	if options.Duration <= 0 {
		return nil, errors.New("the duration must be more than 0")
	}
	results, step := blankResults(), 0
	progress := func(what string) {
		step++
		_, _ = fmt.Fprintf(options.Progress, "%2d/%d  %s\n", step, len(results)+3, what) // the results matter more than their progress
	}
	progress("starting the coordinator, two banks and their databases")
	s, err := start(ctx, options.Rig)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for _, result := range results {
		progress(result.name())
		if err := s.measure(ctx, result, options.Duration); err != nil {
			return nil, fmt.Errorf("%s: %w", result.name(), err)
		}
	}
	progress(fmt.Sprintf("killing the coordinator for %s, and timing local writes", outage))
	if err := s.measureBlocking(ctx, results); err != nil {
		return nil, fmt.Errorf("the coordinator's outage: %w", err)
	}
	progress("killing the coordinator and the caller, and waiting for the timeouts")
	if err := s.crash(ctx, results); err != nil {
		return nil, fmt.Errorf("the crashes: %w", err)
	}
	return results, nil
}
