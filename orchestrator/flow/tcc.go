package flow

import (
	"context"
	"time"

	"seckill/barrier-sql/barrierapi"
)

// defaultTimeout is how long the caller has for its tries. After it, DTM cancels them.
const defaultTimeout = 10 * time.Second

// TCC is a plan whose steps first reserve, and are then all confirmed or all cancelled, last step
// first. The tries have 10 seconds in all, unless the plan's Timeout is changed.
//
//	try 1 ──▶ try 2 ──▶ confirm 2, confirm 1
//	cancel 2, cancel 1 ◀──┘ refused, failed or too slow
func TCC(steps ...Step) Plan { return newPlan(barrierapi.TCC, defaultTimeout, steps) }

type tcc struct{ twoPhase }

func (tcc) ops() (forward, undo barrierapi.Op) { return barrierapi.Confirm, barrierapi.Cancel }

// start makes each try itself, and leaves the second phase to DTM.
func (tcc) start(ctx context.Context, c *Client, gid string, plan Plan) error {
	return c.inTwoPhases(ctx, c.request(gid, barrierapi.TCC, plan), func(ctx context.Context) error {
		for _, step := range plan.steps {
			if err := c.join(ctx, delivery{gid: gid, transType: barrierapi.TCC, step: step, op: barrierapi.Try}, string(step.payload)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (tcc) waitingAt(stored record) Step { return stored.lastUnanswered(stored.pendingOp()) }

func (t tcc) conclude(ctx context.Context, c *Client, stored record) (Outcome, error) {
	return c.undoAll(ctx, stored, t.explain(stored))
}
