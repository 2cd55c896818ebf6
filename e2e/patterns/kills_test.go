package patterns_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/lab/bank"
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
		assert.Zero(t, s.audit(pattern), pattern)
	}
	assert.NotZero(t, s.audit(bank.Plain))
}

func (s *system) credited(pattern bank.Pattern) (count int64) {
	s.banks[bank.West].DB.Model(&bank.Booking{}).Where("pattern = ?", pattern).Count(&count) // 0 while the database is down
	return count
}

// awaitProgress waits until every pattern has made more transfers, so that each kill finds them all at work.
func (s *system) awaitProgress() {
	before := map[bank.Pattern]int64{}
	for _, pattern := range patterns {
		before[pattern] = s.credited(pattern)
	}
	for _, pattern := range patterns {
		require.Eventually(s.t, func() bool { return s.credited(pattern) > before[pattern]+callersEach }, patience, poll, "%s stands still", pattern)
	}
}

func (s *system) isAtRest() bool {
	atRest, _ := s.banks.AtRest(s.t.Context()) // an error is not rest
	_, err := s.admin.Value(s.t.Context(), "XA RECOVER")
	return atRest && errors.Is(err, sql.ErrNoRows)
}

func (s *system) audit(pattern bank.Pattern) bank.Discrepancy {
	all := bank.Accounts{Pattern: pattern}
	for i := range accounts {
		all.IDs = append(all.IDs, i+1)
	}
	found, err := s.banks.Audit(s.t.Context(), all, opening)
	require.NoError(s.t, err)
	return found
}
