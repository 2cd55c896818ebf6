package flow

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
)

// note is what DTM has no place for. It is kept in the transaction's custom_data, so that
// a caller who has only the gid can name its steps and conclude it.
type note struct {
	// Pattern tells an AT from a TCC.
	Pattern barrierapi.Pattern `json:"pattern"`
	Steps   []string           `json:"steps,omitempty"`
	// PointOfNoReturn is set if the last step is one.
	PointOfNoReturn bool `json:"point_of_no_return,omitzero"`
}

func (p Plan) note() string {
	kept := note{Pattern: p.pattern}
	for _, step := range p.steps {
		kept.Steps, kept.PointOfNoReturn = append(kept.Steps, step.Name), step.PointOfNoReturn
	}
	return string(jsonx.Marshal(kept))
}

// record is a transaction as DTM has it. Outcomes come from here and never from the caller's
// memory, so they are the same for whoever asks.
type record struct {
	dtmapi.Transaction
	pattern pattern
	steps   []Step
	ops     []dtmapi.Op
}

// read returns the record of a gid, whose status is Unknown if DTM has none.
func (c *Client) read(ctx context.Context, gid string, amendments []Amendment) (record, error) {
	detail, err := c.dtm.Query(ctx, gid)
	if err != nil || detail.Transaction.Status == dtmapi.Unknown {
		return record{}, err
	}
	return recordOf(detail, amendments)
}

func recordOf(detail dtmapi.Detail, amendments []Amendment) (record, error) {
	kept := note{Pattern: barrierapi.Pattern(detail.Transaction.Type)}
	_ = jsonx.Unmarshal([]byte(detail.Transaction.CustomData), &kept) // another client's transaction has no note
	stored := record{Transaction: detail.Transaction, pattern: patterns[kept.Pattern], ops: detail.Ops}
	if stored.pattern == nil {
		return stored, fmt.Errorf("%w: %s is a %s, which this package does not run", ErrInvalid, stored.GID, stored.Type)
	}
	forward, _ := stored.pattern.ops()
	for _, op := range detail.Ops {
		if op.Op != string(forward) {
			continue
		}
		step := Step{URL: op.URL, id: op.BranchID, payload: op.Payload}
		if number, _ := strconv.Atoi(op.BranchID); number >= 1 && number <= len(kept.Steps) {
			step.Name, step.PointOfNoReturn = kept.Steps[number-1], kept.PointOfNoReturn && number == len(kept.Steps)
		} else if address, err := url.Parse(op.URL); err == nil && (kept.Pattern == barrierapi.XA || kept.Pattern == barrierapi.AT) {
			step.Name = address.Query().Get(nameParameter)
		}
		for _, amend := range amendments {
			amend(&step)
		}
		step.Name = cmp.Or(step.Name, redact.URLs(op.URL))
		stored.steps = append(stored.steps, step)
	}
	return stored, nil
}

func (r record) op(step Step, name barrierapi.Op) dtmapi.Op {
	for _, op := range r.ops {
		if op.BranchID == step.id && op.Op == string(name) {
			return op
		}
	}
	return dtmapi.Op{}
}

// pendingOp is the op that DTM is sending to the steps of an unfinished transaction.
func (r record) pendingOp() barrierapi.Op {
	forward, undo := r.pattern.ops()
	if r.Status == dtmapi.Aborting {
		return undo
	}
	return forward
}

func (r record) firstUnanswered(op barrierapi.Op) Step {
	for _, step := range r.steps {
		if r.op(step, op).Status != dtmapi.Succeed {
			return step
		}
	}
	return Step{}
}

func (r record) lastUnanswered(op barrierapi.Op) Step {
	r.steps = slices.Clone(r.steps)
	slices.Reverse(r.steps)
	return r.firstUnanswered(op)
}

func (r record) cause() string { return cmp.Or(r.RollbackReason, "it was force-stopped") }

// withLastDeciding makes the last step the point of no return.
func (r record) withLastDeciding() record {
	if len(r.steps) > 0 {
		r.steps[len(r.steps)-1].PointOfNoReturn = true
	}
	return r
}
