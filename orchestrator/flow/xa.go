package flow

import (
	"context"
	"slices"

	"seckill/barrier-sql/barrierapi"
)

// xa has each service prepare its local transaction, and keep its row locks until the decision.
//
//	prepare 1 ──▶ prepare 2 ──▶ commit 1, commit 2
//	roll back 1 and 2 ◀──┘ refused, failed or too slow
type xa struct{ twoPhase }

func (xa) ops() (forward, undo barrierapi.Op) { return barrierapi.Commit, barrierapi.Rollback }

func (xa) start(ctx context.Context, c *Client, gid string, plan Plan) error {
	return c.inTwoPhases(ctx, c.request(gid, barrierapi.XA, plan), func(ctx context.Context) error {
		return runBody(ctx, plan.body, func(ctx context.Context, step Step) error {
			return c.join(ctx, delivery{gid: gid, transType: barrierapi.XA, step: step, op: barrierapi.Action}, noPayload)
		})
	})
}

func (xa) waitingAt(stored record) Step { return stored.firstUnanswered(stored.pendingOp()) }

// conclude asks the first step first. DTM commits in that order, so if that step can still be rolled back, all can.
func (x xa) conclude(ctx context.Context, c *Client, stored record) (Outcome, error) {
	outcome := x.explain(stored)
	slices.Reverse(stored.steps)
	return c.undoAll(ctx, stored.withLastDeciding(), outcome)
}
