package flow

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/orchestrator/dtmapi"
)

// Amendment changes a step that was read back from DTM, for the calls that this client makes to it.
// A step that another client stored has no Name.
type Amendment func(*Step)

// Skip leaves a step out, as when its service is gone for good. What the step did is then not undone.
func Skip(name string) Amendment {
	return func(step *Step) { step.skipped = step.skipped || step.Name == name }
}

// Redirect sends a step's calls to another URL.
func Redirect(name, url string) Amendment {
	return func(step *Step) {
		if step.Name == name {
			step.URL = url
		}
	}
}

// Stop makes DTM give up an unfinished transaction. After nil, DTM does no more for it, and Conclude
// gives its outcome, which may still be a commit.
func (c *Client) Stop(ctx context.Context, gid string) error {
	var lastErr error
	for range 4 { // an abort, a force stop, a reading of the result, and one to spare for a race with DTM
		stored, err := c.dtm.Find(ctx, gid)
		switch {
		case err != nil || stored.Finished():
			return err
		case stored.Status == dtmapi.Unknown:
			return ErrUnknown
		case stored.Type == string(barrierapi.Message): // its sender may have committed
			return ErrCannotStop
		case stored.Status == dtmapi.Prepared: // unlike a force stop, an abort cannot overtake a submit
			lastErr = c.dtm.Abort(ctx, gid, stored.Type, "it was stopped before the decision")
		case stored.Status == dtmapi.Submitted && stored.Type != string(barrierapi.Saga):
			return ErrCannotStop
		default:
			lastErr = c.dtm.GiveUp(ctx, gid, "its caller stopped it")
		}
	}
	return errors.Join(errors.New("DTM did not stop the transaction"), lastErr)
}

// Conclude makes sure that a transaction which DTM calls failed is all undone, or else all done.
// DTM alone does not: its timeout can miss a branch that has just registered, and a force stop
// undoes nothing. The steps come from DTM's record, and barriers make it safe to repeat their undos.
func (c *Client) Conclude(ctx context.Context, gid string, amendments ...Amendment) (Outcome, error) {
	stored, err := c.read(ctx, gid, amendments)
	if err != nil {
		return Outcome{}, err
	}
	return c.conclude(ctx, stored)
}

func (c *Client) conclude(ctx context.Context, stored record) (Outcome, error) {
	switch stored.Status {
	case dtmapi.Unknown:
		return Outcome{}, ErrUnknown
	case dtmapi.Succeed:
		return Outcome{Result: Committed}, nil
	case dtmapi.Failed:
		return stored.pattern.conclude(ctx, c, stored)
	default:
		return Outcome{}, &UnfinishedError{Status: stored.Status, Step: stored.pattern.waitingAt(stored).Name, Op: stored.pendingOp(), Reason: stored.RollbackReason}
	}
}

// undoAll sends every undo, last step first. outcome is what DTM's record says of the rollback.
func (c *Client) undoAll(ctx context.Context, stored record, outcome Outcome) (Outcome, error) {
	_, undo := stored.pattern.ops()
	for _, step := range slices.Backward(stored.steps) {
		said, err := c.repeat(ctx, stored, step, undo)
		if said.Irreversible && step.PointOfNoReturn {
			return c.confirmAll(ctx, stored)
		}
		if err != nil {
			return Outcome{}, err
		}
		// DTM has room for only a part of a refusal, and the branch has all of it. An empty one adds nothing.
		if said.Refusal != nil && len(*said.Refusal) > 0 {
			outcome = Outcome{Result: Refused, Step: step.Name, Refusal: *said.Refusal}
		}
	}
	outcome.Ended = stored.UpdateTime
	return outcome, nil
}

// confirmAll finishes a transaction that is past its point of no return.
func (c *Client) confirmAll(ctx context.Context, stored record) (Outcome, error) {
	forward, _ := stored.pattern.ops()
	if forward == barrierapi.Action { // a saga has nothing left to do once its last action has run
		return Outcome{Result: Committed}, nil
	}
	for _, step := range slices.Backward(stored.steps) {
		if _, err := c.repeat(ctx, stored, step, forward); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{Result: Committed}, nil
}

// repeat sends one of the ops that DTM has stored for a step.
func (c *Client) repeat(ctx context.Context, stored record, step Step, op barrierapi.Op) (said barrierapi.Reply, _ error) {
	address := stored.op(step, op).URL
	if step.skipped || address == "" {
		return said, nil
	}
	if forward, _ := stored.pattern.ops(); step.URL == stored.op(step, forward).URL {
		step.URL = address // another client may have given each op a URL of its own
	}
	ctx, cancel := context.WithTimeout(ctx, rpc.Timeout)
	defer cancel()
	answer, err := c.send(ctx, delivery{gid: stored.GID, transType: barrierapi.Pattern(stored.Type), step: step, op: op})
	if err == nil {
		_ = jsonx.Unmarshal([]byte(answer.body), &said) // an ordinary DTM branch may answer with any body
		said.Irreversible = said.Irreversible && answer.status == http.StatusConflict
		err = answer.err()
	}
	if err != nil {
		return said, &UndoError{Step: step.Name, Op: op, Err: err, Repeated: stored.op(step, op).Status == dtmapi.Succeed}
	}
	return said, nil
}
