package flow

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
)

const (
	maxReasonBytes = 800 // DTM's column holds 1,024 characters
	refusedWith    = " answered 409: "
	failedWith     = " failed: "
)

// twoPhase is what the patterns share in which the caller makes the first call to each branch itself.
// DTM never sees those answers, so the caller writes a refusal into the rollback reason, for whoever asks later.
type twoPhase struct{}

// inTwoPhases prepares a transaction, runs its first phase, and submits or aborts it.
func (c *Client) inTwoPhases(ctx context.Context, request dtmapi.Request, firstPhase func(context.Context) error) error {
	request.TimeoutSeconds = cmp.Or(request.TimeoutSeconds, int64(defaultTimeout.Seconds()))
	if err := c.dtm.Prepare(ctx, request); err != nil {
		return err
	}
	inTime, cancel := context.WithTimeout(ctx, time.Duration(request.TimeoutSeconds)*time.Second)
	defer cancel()
	cause := firstPhase(inTime)
	if cause == nil {
		return c.dtm.Submit(ctx, request)
	}
	ctx = context.WithoutCancel(ctx) // an abort frees the branches sooner than DTM's timeout would
	// A branch also answers 409 if DTM's timeout has cancelled it first. That is no refusal, and an
	// abort would write one over DTM's reason. If the transaction is still prepared, nothing was cancelled.
	if stored, err := c.dtm.Find(ctx, request.GID); err != nil || stored.Status != dtmapi.Prepared {
		return errors.Join(cause, err)
	}
	return errors.Join(cause, c.dtm.Abort(ctx, request.GID, request.Type, rollbackReason(cause)))
}

// decide always aborts, because nobody can tell which first phases have run.
func (twoPhase) decide(ctx context.Context, c *Client, stored record) error {
	return c.dtm.Abort(ctx, stored.GID, stored.Type, "its caller stopped before the decision")
}

// stepError is a first phase that did not succeed. Err is a barrierapi.Refusal if the branch refused.
type stepError struct {
	step string
	err  error
}

func (e *stepError) Unwrap() error { return e.err }

func (e *stepError) Error() string {
	if refusal, refused := errors.AsType[barrierapi.Refusal](e.err); refused {
		return "step " + strconv.Quote(e.step) + refusedWith + refusal.Error()
	}
	return "step " + strconv.Quote(e.step) + failedWith + e.err.Error()
}

// join registers a step and then calls it, so that DTM can undo a call whose answer is lost.
// DTM sends secondPayload with the second phase.
func (c *Client) join(ctx context.Context, call delivery, secondPayload string) error {
	address := call.step.signedURL(call.gid)
	err := c.dtm.Register(ctx, dtmapi.Registration{
		GID: call.gid, Type: string(call.transType), BranchID: call.step.id, Payload: secondPayload, Confirm: address, Cancel: address, URL: address,
	})
	if err != nil {
		return err
	}
	reply, err := c.send(ctx, call)
	if err == nil && reply.refused() {
		err = barrierapi.ParseRefusal(reply.body)
	} else if err == nil {
		err = reply.err()
	}
	if err != nil {
		return &stepError{step: call.step.Name, err: err}
	}
	return nil
}

func rollbackReason(cause error) string {
	failed, ok := errors.AsType[*stepError](cause)
	if !ok {
		failed = &stepError{err: cause} // the caller's own code, which has no name
	}
	return clip(redact.URLs(failed.Error()), maxReasonBytes)
}

// explain reads back what rollbackReason wrote.
func (twoPhase) explain(stored record) Outcome {
	if rest, found := strings.CutPrefix(stored.RollbackReason, "step "); found {
		quoted, _ := strconv.QuotedPrefix(rest)
		name, _ := strconv.Unquote(quoted)
		if body, refused := strings.CutPrefix(rest[len(quoted):], refusedWith); refused {
			return Outcome{Result: Refused, Step: name, Refusal: barrierapi.ParseRefusal(body)}
		}
		return Outcome{Result: Interrupted, Step: name, Cause: strings.TrimPrefix(rest[len(quoted):], failedWith)}
	}
	outcome := Outcome{Result: Interrupted, Cause: stored.cause()}
	if strings.HasPrefix(stored.RollbackReason, "Timeout") && len(stored.steps) > 0 {
		outcome.Step = stored.steps[len(stored.steps)-1].Name // the caller got no further
	}
	return outcome
}

func clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}
