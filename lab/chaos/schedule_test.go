package chaos

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASeedFixesTheSchedule(t *testing.T) {
	deal := func(seed uint64) (rounds []string) {
		plan := newSchedule(seed, Options{}.allKinds())
		for range 20 {
			rounds = append(rounds, plan.next().String())
		}
		return rounds
	}
	first := deal(7)
	assert.Equal(t, first, deal(7))
	assert.NotEqual(t, first, deal(8))
}

func TestEveryKindComesUpBeforeAnyTwiceAndNoneSharesItsTarget(t *testing.T) {
	kinds := Options{RabbitMQ: true}.allKinds()
	for seed := range uint64(50) {
		plan, used := newSchedule(seed, kinds), Counts{}
		for used.Total() < len(kinds) {
			var taken []string
			for _, f := range plan.next().faults {
				used[f.name]++
				taken = append(taken, f.takes...)
			}
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(taken))), len(taken), "seed %d", seed)
		}
		assert.Len(t, used, len(kinds), "seed %d", seed)
	}
}
