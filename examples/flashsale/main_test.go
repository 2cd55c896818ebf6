package main

import (
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/flow"
	"seckill/stack/servetest"
)

func TestACrowdGetsExactlyTheSeatsInEitherPattern(t *testing.T) {
	stack := servetest.Start(t)
	for _, pattern = range []barrierapi.Pattern{flow.AT, flow.XA} {
		t.Run(string(pattern), func(t *testing.T) {
			courses, orders := stack.Database("courses_"+string(pattern)), stack.Database("orders_"+string(pattern))
			t.Setenv("COURSES_DSN", courses)
			t.Setenv("ORDERS_DSN", orders)
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			s, err := open(t.Context(), listener)
			require.NoError(t, err)
			buy := func(buyer string) string {
				outcome, err := s.buy(t.Context(), course, buyer)
				assert.NoError(t, err)
				return outcome.String()
			}

			assert.Equal(t, "committed", buy("ann"))
			assert.Equal(t, "refused at orders: already_ordered", buy("ann"))
			assert.Equal(t, []string{"2"}, stack.Column(courses, "SELECT seats FROM courses"), "the second seat has come back")

			var crowd sync.WaitGroup
			outcomes := make([]string, 5)
			for i := range outcomes {
				crowd.Go(func() { outcomes[i] = buy(fmt.Sprint("buyer", i)) })
			}
			crowd.Wait()
			const soldOut = "refused at stock: sold_out"
			assert.ElementsMatch(t, []string{"committed", "committed", soldOut, soldOut, soldOut}, outcomes)
			assert.Equal(t, []string{"0"}, stack.Column(courses, "SELECT seats FROM courses"))
			assert.Len(t, stack.Column(orders, "SELECT buyer FROM orders"), seats)
		})
	}
}
