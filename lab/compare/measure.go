package compare

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/lab/bank"
)

// longestPause is the most that an observer waits between looks. The pauses are random, so that its looks keep no step with the transfers.
const longestPause = 4 * time.Millisecond

//go:embed read_both_banks.sql
var readBothBanksSQL string

// measure runs one pattern on one workload. An observer slows the transfers, so each has a run of its own, apart from the timed one.
func (s *system) measure(ctx context.Context, result *Result, duration time.Duration) error {
	plain := load{result: result, callers: callers}
	if _, err := s.runFor(ctx, plain, duration/10); err != nil { // opens the connections
		return err
	}
	if err := s.measureSpeed(ctx, plain, duration); err != nil {
		return err
	}
	if err := s.measureLocks(ctx, plain, duration/4); err != nil {
		return err
	}
	return s.countReads(ctx, load{result: result, callers: callers, refusals: true}, duration/4)
}

func (s *system) runFor(ctx context.Context, l load, duration time.Duration) (tally, error) {
	sending, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	return l.run(ctx, sending, s.banks.Caller)
}

func (s *system) measureSpeed(ctx context.Context, l load, duration time.Duration) error {
	before, beforeErr := s.commits(ctx)
	done, err := s.runFor(ctx, l, duration)
	after, afterErr := s.commits(ctx)
	r := l.result
	r.Committed, r.Interrupted, r.PerSecond = len(done.times), done.interrupted, float64(len(done.times))/done.elapsed.Seconds()
	r.P50, r.P99 = milliseconds(done.percentile(50)), milliseconds(done.percentile(99))
	r.BankCommits, r.CoordinatorCommits = done.each(after.banks-before.banks), done.each(after.coordinator-before.coordinator)
	return cmp.Or(err, beforeErr, afterErr)
}

type commitCounts struct{ banks, coordinator float64 }

// commits reads the servers' own counters.
func (s *system) commits(ctx context.Context) (counts commitCounts, _ error) {
	for count, server := range map[*float64]*sql.DB{&counts.banks: s.bankServer, &counts.coordinator: s.coordinatorServer} {
		for _, counter := range []string{"Com_commit", "Com_xa_prepare", "Com_xa_commit"} {
			var value float64
			if err := server.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE '"+counter+"'").Scan(new(string), &value); err != nil {
				return counts, err
			}
			*count += value
		}
	}
	return counts, nil
}

// measureLocks samples how many paying accounts are locked. By Little's law, their mean
// number, divided by the rate of transfers, is how long each transfer locks one.
func (s *system) measureLocks(ctx context.Context, l load, duration time.Duration) error {
	accounts, locked, samples := l.result.accounts(l.callers), 0, 0
	done, err := s.observe(ctx, l, duration, func() error {
		now, err := s.banks.Pair[bank.East].Locked(ctx, accounts)
		locked, samples = locked+now, samples+1
		return err
	})
	l.result.Locked = done.each(milliseconds(done.elapsed) * float64(locked) / float64(samples))
	return err
}

// countReads reads both banks in one snapshot, which is the most that any reader could ask for.
func (s *system) countReads(ctx context.Context, l load, duration time.Duration) error {
	accounts := l.result.accounts(l.callers)
	var reads, wrongTotals, undones int // The load reads the result while the observer counts.
	_, err := s.observe(ctx, l, duration, func() error {
		var wrongTotal, undone int
		err := s.bankServer.QueryRowContext(ctx, readBothBanksSQL, 2*opening, roundAmount, accounts.Pattern, accounts.IDs[0], accounts.IDs[len(accounts.IDs)-1]).
			Scan(&wrongTotal, &undone)
		reads, wrongTotals, undones = reads+1, wrongTotals+wrongTotal, undones+undone
		return err
	})
	l.result.Reads, l.result.WrongTotalReads, l.result.UndoneReads = reads, wrongTotals, undones
	return err
}

// observe runs a load, and calls look again and again until its last transfer has ended.
func (s *system) observe(ctx context.Context, l load, duration time.Duration, look func() error) (tally, error) {
	var observer errgroup.Group
	ended := make(chan struct{})
	observer.Go(func() error {
		for {
			if err := look(); err != nil {
				return err
			}
			select {
			case <-ended:
				return nil
			case <-time.After(rand.N(longestPause)):
			}
		}
	})
	done, err := s.runFor(ctx, l, duration)
	close(ended)
	return done, cmp.Or(err, observer.Wait())
}
