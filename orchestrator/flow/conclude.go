package flow

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/dtm-labs/client/dtmcli"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/orchestrator/dtmapi"
)

var errVisible = errors.New("the branch's work is already visible")

// Conclude makes sure that a transaction which DTM calls failed is all undone, or else all done.
// DTM alone does not: its timeout can miss a TCC branch that has just registered, and a force
// stop compensates nothing. The barriers make it safe to repeat what DTM did do.
func (f *Flows) Conclude(ctx context.Context, gid string) (outcome Outcome, err error) {
	detail, err := f.config.DTM.Query(ctx, gid)
	if err != nil {
		return outcome, err
	}
	if detail.Transaction.Status != dtmapi.Failed {
		return outcome, fmt.Errorf("%w: it is %q", ErrUnfinished, detail.Transaction.Status)
	}
	outcome.Ended = detail.Transaction.UpdateTime
	for _, op := range slices.Backward(detail.Ops) {
		if !isUndo(op) {
			continue
		}
		reply, err := f.deliver(ctx, detail.Transaction, op)
		// Only the orders can be visible. Another branch's 409 is a fault, and its undo is sent again.
		if errors.Is(err, errVisible) && op.BranchID == detail.Ops[len(detail.Ops)-1].BranchID {
			return Outcome{Committed: true}, f.confirmAll(ctx, detail)
		}
		if err != nil {
			return outcome, err
		}
		if reply.Refusal != nil {
			outcome.Refusal = reply.Refusal
		}
	}
	return outcome, nil
}

func isUndo(op dtmapi.Op) bool { return op.Op == "compensate" || op.Op == "cancel" }

func (f *Flows) confirmAll(ctx context.Context, detail dtmapi.Detail) error {
	for _, op := range slices.Backward(detail.Ops) {
		if op.Op == "confirm" {
			if _, err := f.deliver(ctx, detail.Transaction, op); err != nil {
				return err
			}
		}
	}
	return nil
}

// deliver calls one op of a branch as DTM would, but with a fence on an undo.
func (f *Flows) deliver(ctx context.Context, transaction dtmapi.Transaction, op dtmapi.Op) (reply barrierapi.Reply, err error) {
	query := map[string]string{"gid": transaction.GID, "trans_type": transaction.Type, "branch_id": op.BranchID, "op": op.Op}
	if isUndo(op) {
		query[barrierapi.FenceParameter] = "1"
	}
	response, err := dtmcli.GetRestyClient().R().SetContext(ctx).SetBody(op.Payload).
		SetHeaders(f.options(transaction.GID).BranchHeaders).SetQueryParams(query).Post(op.URL)
	switch {
	case err != nil:
		return reply, err
	case response.StatusCode() == http.StatusConflict:
		return reply, errVisible
	case response.StatusCode() != http.StatusOK:
		return reply, fmt.Errorf("%s of %s: %s", op.Op, op.URL, response.Status())
	}
	return reply, jsonx.Unmarshal(response.Body(), &reply)
}
