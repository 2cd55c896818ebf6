package flow

import (
	"context"
	"net/url"

	"seckill/barrier-sql/barrierapi"
)

// at has each service commit at once, together with an undo log and global locks. DTM has no such
// pattern and needs none: to DTM it is a TCC, whose confirm and cancel the services generate.
//
//	commit 1 ──▶ commit 2 ──▶ delete the logs, free the locks
//	restore the rows from the logs ◀──┘ refused, failed or too slow
type at struct{ tcc }

func (at) start(ctx context.Context, c *Client, gid string, plan Plan) error {
	return c.inTwoPhases(ctx, c.request(gid, barrierapi.TCC, plan), func(ctx context.Context) error {
		return runBody(ctx, plan.body, func(ctx context.Context, step Step) error {
			step.URL = withQuery(step.URL, url.Values{barrierapi.PatternParameter: {string(AT)}})
			return c.join(ctx, delivery{gid: gid, transType: barrierapi.TCC, step: step, op: barrierapi.Try}, noPayload)
		})
	})
}

// conclude asks the last step first. DTM confirms in that order, so if that step can still be cancelled, all can.
func (a at) conclude(ctx context.Context, c *Client, stored record) (Outcome, error) {
	return c.undoAll(ctx, stored.withLastDeciding(), a.explain(stored))
}
