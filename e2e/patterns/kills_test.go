package patterns_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
	"seckill/stack/process"
)

const patience, poll = 2 * time.Minute, 100 * time.Millisecond

var (
	seed   = flag.Uint64("seed", 1, "fixes the transfers and the order of the kills")
	rounds = flag.Int("rounds", 1, "how often each process is killed")
)

func TestEveryPatternKeepsTheTotalThroughKillsAndTwoPlainWritesDoNot(t *testing.T) {
	t.Parallel()
	t.Log("replay with -seed", *seed)
	s, random := start(t, *seed), rand.New(rand.NewPCG(*seed, 0))
	caller := s.run("caller", func(context.Context) error { return nil })
	for range *rounds {
		victims := []*process.Process{caller, s.services[0], s.services[1], s.coordinator, s.database}
		random.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
		for _, victim := range victims {
			s.awaitProgress()
			time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
			victim.Kill()
			require.NoError(t, victim.Start(t.Context()))
		}
	}
	s.awaitProgress()
	caller.Kill()

	require.Eventually(t, s.isAtRest, patience, poll, "no transaction, lock or prepared branch may remain")
	for _, pattern := range patterns {
		assert.NoError(t, s.balance(pattern), pattern)
	}
	assert.Error(t, s.balance(control))
}

func (s *system) credited(pattern string) int {
	count, _ := s.admin.Value(s.t.Context(), "SELECT COUNT(*) FROM bank1.entries WHERE pattern = ?", pattern)
	n, _ := strconv.Atoi(count) // 0 while the database is down
	return n
}

// awaitProgress waits until every pattern has made more transfers, so that each kill finds them all at work.
func (s *system) awaitProgress() {
	before := map[string]int{}
	for _, pattern := range patterns {
		before[pattern] = s.credited(pattern)
	}
	for _, pattern := range patterns {
		require.Eventually(s.t, func() bool { return s.credited(pattern) > before[pattern]+callersEach }, patience, poll, "%s stands still", pattern)
	}
}

func (s *system) isAtRest() bool {
	for _, status := range []dtmapi.Status{dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting} {
		if page, err := s.DTM.List(s.t.Context(), dtmapi.Filter{Status: status, Limit: 1}); err != nil || len(page.Transactions) > 0 {
			return false
		}
	}
	for _, bank := range s.banks {
		if len(bank.Column("SELECT gid FROM global_locks UNION ALL SELECT gid FROM undo_log")) > 0 {
			return false
		}
	}
	_, err := s.admin.Value(s.t.Context(), "XA RECOVER")
	return errors.Is(err, sql.ErrNoRows)
}

// balance checks that the banks have the money that they began with, and have booked the same transfers.
func (s *system) balance(pattern string) error {
	total, err := s.admin.Value(s.t.Context(),
		"SELECT SUM(balance) FROM (SELECT * FROM bank0.accounts UNION ALL SELECT * FROM bank1.accounts) AS a WHERE pattern = ?", pattern)
	require.NoError(s.t, err)
	const booked = "SELECT id FROM entries WHERE pattern = ? ORDER BY id"
	debits, credits := s.banks[0].Column(booked, pattern), s.banks[1].Column(booked, pattern)
	if want := strconv.Itoa(2 * accounts * opening); total != want || !slices.Equal(debits, credits) {
		return fmt.Errorf("the banks have %s of %s, with %d debits and %d credits", total, want, len(debits), len(credits))
	}
	return nil
}
