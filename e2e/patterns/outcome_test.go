package patterns_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/lab/bank"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

func TestOutcomes(t *testing.T) {
	t.Parallel()
	s := start(t, 0)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c := bank.NewCaller(s.Config, s.banks[bank.East])
	booked := func(id string) int {
		const query = "SELECT id FROM bookings WHERE id = ?"
		return len(s.tables[bank.East].Column(query, id)) + len(s.tables[bank.West].Column(query, id))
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
			refuser := map[bool]string{false: "credit", true: "sender"}[pattern == bank.Message]
			for range 2 {
				says(t, "committed")(c.Send(ctx, bank.Transfer{ID: string(pattern), Pattern: pattern, Account: 1, Amount: 5}))
				says(t, "refused at "+refuser+": unwanted")(c.Send(ctx, bank.Transfer{ID: string(pattern) + "-no", Pattern: pattern, Account: 1, Amount: 7, Unwanted: true}))
			}
			assert.Equal(t, []string{"999995"}, s.tables[bank.East].Column("SELECT balance FROM accounts WHERE pattern = ? AND id = 1", pattern))
		}
	})

	for _, pattern := range []barrierapi.Pattern{flow.XA, flow.AT} {
		one := func(id string) bank.Transfer {
			return bank.Transfer{ID: string(pattern) + id, Pattern: bank.Pattern(pattern), Account: 2, Amount: 1}
		}
		t.Run(string(pattern)+" rolls back after the function's error, and after a call's that it ignores", func(t *testing.T) {
			failed, ignored := one("-failed"), one("-ignored")
			says(t, "interrupted: my own")(c.Flows.Global(ctx, failed.ID, pattern, func(ctx context.Context) error {
				return errors.Join(c.Debit.Call(ctx, failed), errors.New("my own"))
			}))
			ignored.Unwanted = true
			says(t, "refused at credit: unwanted")(c.Flows.Global(ctx, ignored.ID, pattern, func(ctx context.Context) error {
				_, _ = c.Debit.Call(ctx, ignored), c.Credit.Call(ctx, ignored)
				return nil
			}))
			assert.Zero(t, booked(failed.ID)+booked(ignored.ID))
			assert.ErrorIs(t, c.Debit.Call(ctx, failed), flow.ErrNoTransaction)
		})

		t.Run(string(pattern)+" that is force-stopped halfway through its commit is committed by the sweep", func(t *testing.T) {
			half := one("-half")
			unreached := s.services[map[barrierapi.Pattern]int{flow.XA: 1, flow.AT: 0}[pattern]]
			_, err := c.Flows.Global(ctx, half.ID, pattern, func(inside context.Context) error {
				defer func() {
					unreached.Kill()
					go func() {
						assert.Eventually(t, func() bool {
							var waiting *flow.UnfinishedError
							_, err := c.Flows.Conclude(ctx, half.ID)
							return errors.As(err, &waiting) && waiting.Status == dtmapi.Submitted && waiting.Step == map[bool]string{true: "credit", false: "debit"}[pattern == flow.XA]
						}, patience, poll)
						assert.NoError(t, s.DTM.ForceStop(ctx, half.ID))
					}()
				}()
				return errors.Join(c.Debit.Call(inside, half), c.Credit.Call(inside, half))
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
			one := bank.Transfer{ID: id, Pattern: bank.Message, Account: 3, Amount: 1}
			sender := c.Sender(one)
			says(t, want)(c.Flows.Run(ctx, id, flow.Message(flow.Sender{CheckURL: sender.CheckURL, Commit: func(ctx context.Context, gid string) error {
				if id == "lost-reply" {
					require.NoError(t, sender.Commit(ctx, gid))
				}
				return errors.New("connection lost")
			}}, c.Credit.With(one))))
			assert.Equal(t, id == "too-late", sender.Commit(ctx, id) != nil)
			assert.Equal(t, map[string]int{"lost-reply": 2}[id], booked(id))
		}
	})
}
