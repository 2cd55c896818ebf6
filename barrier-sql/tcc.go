package barrier

import (
	"context"

	"seckill/barrier-sql/barrierapi"
)

// tcc commits a reservation in its try, and later either confirms or cancels it.
type tcc struct{}

func (tcc) deliver(ctx context.Context, guard *Guard, call Delivery, branch boundBranch) (barrierapi.Reply, error) {
	switch call.Op {
	case barrierapi.Try:
		return barrierapi.Reply{}, guard.do(ctx, call, branch.do)
	case barrierapi.Confirm:
		return barrierapi.Reply{}, guard.once(ctx, call, branch.confirm)
	case barrierapi.Cancel:
		return guard.undo(ctx, call, barrierapi.Try, branch.undo)
	default:
		return barrierapi.Reply{}, call.errUnknownOp()
	}
}
