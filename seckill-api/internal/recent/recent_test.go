package recent_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/seckill-api/internal/recent"
)

// counter is a value that rises with each load.
type counter struct {
	answers recent.Answers[int]
	version recent.Version
	loads   int
}

func (c *counter) read() int {
	value, _ := c.answers.Get("sale", c.version, func() (int, error) {
		c.loads++
		return c.loads, nil
	})
	return value
}

func TestCrowdThatBuysAndReadsCostsAFewLoadsASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := counter{answers: recent.Answers[int]{MaxKeys: 1}}
		second := func() (loads int) {
			before := c.loads
			for range 1000 {
				c.version.Purchases++
				c.read()
				time.Sleep(time.Millisecond)
			}
			return c.loads - before
		}
		require.LessOrEqual(t, second(), 37)
		require.InDelta(t, 5, second(), 1)
	})
}

func TestOwnWritesShowAtOnceBesideACrowdAndOthersWithinTheLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := counter{answers: recent.Answers[int]{MaxKeys: 1}}
		require.Equal(t, []int{1, 2}, []int{c.read(), c.read()}, "a lone reader gets fresh answers")
		for range 1000 {
			c.read()
		}
		shared := c.read()
		require.Equal(t, shared, c.read())
		c.version.Purchases++
		require.Equal(t, shared+1, c.read())
		for range 100 {
			c.version.Edits++
			before := c.loads
			require.Equal(t, before+1, c.read())
		}
		shared = c.read()
		time.Sleep(recent.Life)
		require.Equal(t, shared+1, c.read())
	})
}
