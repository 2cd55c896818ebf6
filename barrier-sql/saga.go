package barrier

import (
	"context"

	"seckill/barrier-sql/barrierapi"
)

// saga commits its action at once. If a later step refuses, a compensation takes the action back.
type saga struct{}

func (saga) deliver(ctx context.Context, guard *Guard, call Delivery, branch boundBranch) (barrierapi.Reply, error) {
	switch call.Op {
	case barrierapi.Action:
		return barrierapi.Reply{}, guard.do(ctx, call, branch.do)
	case barrierapi.Compensate:
		return guard.undo(ctx, call, barrierapi.Action, branch.undo)
	default:
		return barrierapi.Reply{}, call.errUnknownOp()
	}
}
