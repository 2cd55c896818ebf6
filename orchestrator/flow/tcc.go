package flow

import (
	"context"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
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
func (t tcc) start(ctx context.Context, c *Client, gid string, plan Plan) error {
	return c.inTwoPhases(ctx, c.request(gid, barrierapi.TCC, plan), func(ctx context.Context) error {
		for _, step := range plan.steps {
			if err := t.join(ctx, c, gid, step); err != nil {
				return err
			}
		}
		return nil
	})
}

// join registers a step before its try, so that DTM can cancel a try whose answer is lost.
func (tcc) join(ctx context.Context, c *Client, gid string, step Step) error {
	address := step.signedURL(gid)
	err := c.dtm.Register(ctx, dtmapi.Registration{
		GID: gid, Type: string(barrierapi.TCC), BranchID: step.id, Payload: string(step.payload), Confirm: address, Cancel: address,
	})
	if err != nil {
		return err
	}
	return c.firstPhase(ctx, delivery{gid: gid, transType: barrierapi.TCC, step: step, op: barrierapi.Try})
}

func (tcc) waitingAt(stored record) Step { return stored.lastUnanswered(stored.pendingOp()) }
