package patterns_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

func TestOutcomes(t *testing.T) {
	t.Parallel()
	s := start(t, 0)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, err := newCaller(ctx, s.world)
	require.NoError(t, err)
	booked := func(id string) int {
		const query = "SELECT id FROM entries WHERE id = ?"
		return len(s.banks[0].Column(query, id)) + len(s.banks[1].Column(query, id))
	}
	says := func(t *testing.T, want string) func(flow.Outcome, error) {
		return func(outcome flow.Outcome, err error) {
			t.Helper()
			require.NoError(t, err)
			assert.Equal(t, want, outcome.String())
		}
	}

	t.Run("a gid that is run again has the same outcome and no further effect", func(t *testing.T) {
		for _, pattern := range patterns {
			refuser := map[bool]string{false: "credit", true: "sender"}[pattern == "message"]
			for range 2 {
				says(t, "committed")(c.send(ctx, transfer{ID: pattern, Pattern: pattern, Account: 1, Amount: 5}))
				says(t, "refused at "+refuser+": unwanted")(c.send(ctx, transfer{ID: pattern + "-no", Pattern: pattern, Account: 1, Amount: 7, Unwanted: true}))
			}
			assert.Equal(t, []string{"999995"}, s.banks[0].Column("SELECT balance FROM accounts WHERE pattern = ? AND id = 1", pattern))
		}
	})

	for _, pattern := range []barrierapi.Pattern{flow.XA, flow.AT} {
		one := func(id string) transfer {
			return transfer{ID: string(pattern) + id, Pattern: string(pattern), Account: 2, Amount: 1}
		}
		t.Run(string(pattern)+" rolls back after the function's error, and after a call's that it ignores", func(t *testing.T) {
			failed, ignored := one("-failed"), one("-ignored")
			says(t, "interrupted: my own")(c.flows.Global(ctx, failed.ID, pattern, func(ctx context.Context) error {
				return errors.Join(c.debit.Call(ctx, failed), errors.New("my own"))
			}))
			ignored.Unwanted = true
			says(t, "refused at credit: unwanted")(c.flows.Global(ctx, ignored.ID, pattern, func(ctx context.Context) error {
				_, _ = c.debit.Call(ctx, ignored), c.credit.Call(ctx, ignored)
				return nil
			}))
			assert.Zero(t, booked(failed.ID)+booked(ignored.ID))
			assert.ErrorIs(t, c.debit.Call(ctx, failed), flow.ErrNoTransaction)
		})

		t.Run(string(pattern)+" that is force-stopped halfway through its commit is committed by the sweep", func(t *testing.T) {
			half := one("-half")
			unreached := s.services[map[barrierapi.Pattern]int{flow.XA: 1, flow.AT: 0}[pattern]]
			_, err := c.flows.Global(ctx, half.ID, pattern, func(inside context.Context) error {
				defer func() {
					unreached.Kill()
					go func() {
						assert.Eventually(t, func() bool {
							var waiting *flow.UnfinishedError
							_, err := c.flows.Conclude(ctx, half.ID)
							return errors.As(err, &waiting) && waiting.Status == dtmapi.Submitted && waiting.Step == map[bool]string{true: "credit", false: "debit"}[pattern == flow.XA]
						}, patience, poll)
						assert.NoError(t, s.DTM.ForceStop(ctx, half.ID))
					}()
				}()
				return errors.Join(c.debit.Call(inside, half), c.credit.Call(inside, half))
			})
			require.ErrorIs(t, err, flow.ErrForceStopped)
			require.NoError(t, unreached.Start(ctx))
			require.Eventually(t, s.isAtRest, patience, poll)
			assert.Equal(t, 2, booked(half.ID))
		})
	}

	t.Run("DTM's own client can call the library's branches", s.callWithDTMsClient)

	t.Run("a message is sent if and only if its sender has committed", func(t *testing.T) {
		for id, want := range map[string]string{"lost-reply": "committed", "too-late": "interrupted at sender: " + barrierapi.NotSent} {
			one := transfer{ID: id, Pattern: "message", Account: 3, Amount: 1}
			commit := c.sender.Sender(func(tx *gorm.DB) error { return book(tx, one, -1) })
			says(t, want)(c.flows.Run(ctx, id, flow.Message(flow.Sender{CheckURL: c.checkURL, Commit: func(ctx context.Context, gid string) error {
				if id == "lost-reply" {
					require.NoError(t, commit(ctx, gid))
				}
				return errors.New("connection lost")
			}}, c.credit.With(one))))
			assert.Equal(t, id == "too-late", commit(ctx, id) != nil)
			assert.Equal(t, map[string]int{"lost-reply": 2}[id], booked(id))
		}
	})
}
