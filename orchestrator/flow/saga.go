package flow

import (
	"context"
	"slices"
	"strings"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
)

// Saga is a plan whose steps commit one after the other. If one refuses, the steps so far are
// compensated in reverse. It has no timeout: DTM repeats a failing step until it succeeds or refuses.
//
//	action 1 ──▶ action 2 ──▶ committed
//	compensate 1 ◀──┘ refused
func Saga(steps ...Step) Plan { return newPlan(barrierapi.Saga, 0, steps) }

type saga struct{}

func (saga) ops() (forward, undo barrierapi.Op) { return barrierapi.Action, barrierapi.Compensate }

// start hands DTM the whole plan, and DTM makes every call.
func (saga) start(ctx context.Context, c *Client, gid string, plan Plan) error {
	return c.dtm.Submit(ctx, withSteps(c.request(gid, barrierapi.Saga, plan), plan.steps))
}

// withSteps adds the steps of a pattern in which DTM makes every call.
func withSteps(request dtmapi.Request, steps []Step) dtmapi.Request {
	for _, step := range steps {
		address := step.signedURL(request.GID) // DTM's op parameter tells the action from the compensation
		request.Steps = append(request.Steps, map[string]string{"action": address, "compensate": address})
		request.Payloads = append(request.Payloads, string(step.payload))
	}
	return request
}

// decide has nothing to do, because a saga is submitted as it is stored.
func (saga) decide(context.Context, *Client, record) error { return nil }

func (s saga) conclude(ctx context.Context, c *Client, stored record) (Outcome, error) {
	return c.undoAll(ctx, stored, s.explain(stored))
}

func (saga) waitingAt(stored record) Step {
	if stored.Status == dtmapi.Aborting {
		for _, step := range slices.Backward(stored.steps) {
			if stored.op(step, barrierapi.Action).Status != dtmapi.Prepared && stored.op(step, barrierapi.Compensate).Status != dtmapi.Succeed {
				return step
			}
		}
	}
	return stored.firstUnanswered(barrierapi.Action)
}

// explain looks for the action that was refused. An unmodified DTM stores an op's status later than the
// rollback reason, or never if it crashes, so the URL in the reason counts too.
func (saga) explain(stored record) Outcome {
	for _, step := range stored.steps {
		action := stored.op(step, barrierapi.Action)
		body, named := strings.CutPrefix(stored.RollbackReason, "url:"+redact.URLs(action.URL)+" return failed: ")
		if action.Status == dtmapi.Failed || named && action.Status != dtmapi.Succeed {
			return Outcome{Result: Refused, Step: step.Name, Refusal: barrierapi.ParseRefusal(strings.TrimSuffix(body, " FAILURE"))}
		}
	}
	return Outcome{Result: Interrupted, Step: stored.firstUnanswered(barrierapi.Action).Name, Cause: stored.cause()}
}
