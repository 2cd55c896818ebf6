package flow

import (
	"context"
	"fmt"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/rpc"
)

// senderName stands for a message's sender in outcomes and errors.
const senderName = "sender"

// Sender is the service whose local transaction sends a message.
type Sender struct {
	// Commit is that transaction, from the sender's Guard.Sender.
	Commit func(ctx context.Context, gid string) error
	// CheckURL is where the sender serves its Guard.CheckHandler. Its guard must know Config.BranchSecret.
	CheckURL string
}

// Message is a plan whose steps take effect if and only if the sender's local transaction commits.
// Only the sender can refuse: DTM repeats each step until it succeeds, and nothing is ever undone.
// If the sender has not submitted the message after 10 seconds, DTM asks it what happened.
//
//	prepare ──▶ the sender commits ──▶ submit ──▶ action 1 ──▶ action 2
//	dropped ◀──────┘ refused or failed
func Message(sender Sender, steps ...Step) Plan {
	plan := newPlan(barrierapi.Message, defaultTimeout, steps)
	plan.sender = sender
	return plan
}

type message struct{}

func (message) ops() (forward, undo barrierapi.Op) { return barrierapi.Action, "" }

func (message) start(ctx context.Context, c *Client, gid string, plan Plan) error {
	request := withSteps(c.request(gid, barrierapi.Message, plan), plan.steps)
	request.CheckURL = plan.sender.CheckURL
	if err := c.dtm.Prepare(ctx, request); err != nil {
		return err
	}
	if err := plan.sender.Commit(ctx, gid); err != nil {
		return err // it may have committed all the same, and decide finds out
	}
	return c.dtm.Submit(ctx, request)
}

// decide asks the sender now what DTM would ask it after the timeout.
func (m message) decide(ctx context.Context, c *Client, stored record) error {
	outcome, err := m.check(ctx, c, stored)
	if err != nil {
		return err
	}
	if outcome.Result != Committed {
		return c.dtm.Abort(ctx, stored.GID, stored.Type, "")
	}
	// If another caller has just submitted it, DTM runs the steps of this request, and would take none for a success.
	return c.dtm.Submit(ctx, withSteps(c.request(stored.GID, barrierapi.Message, Plan{}), stored.steps))
}

func (message) waitingAt(stored record) Step { return stored.firstUnanswered(barrierapi.Action) }

// conclude asks the sender why, since DTM keeps no reason. If it did commit, the message was force-stopped and is still owed.
func (m message) conclude(ctx context.Context, c *Client, stored record) (Outcome, error) {
	outcome, err := m.check(ctx, c, stored)
	if err != nil || outcome.Result != Committed {
		return outcome, err
	}
	for _, step := range stored.steps {
		if _, err := c.repeat(ctx, stored, step, barrierapi.Action); err != nil {
			return Outcome{}, err
		}
	}
	return outcome, nil
}

// check returns the outcome of the sender's local transaction, which is final once it has been asked for.
func (message) check(ctx context.Context, c *Client, stored record) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, rpc.Timeout)
	defer cancel()
	sender := Step{URL: stored.CheckURL, id: "00"}
	answer, err := c.send(ctx, delivery{gid: stored.GID, transType: barrierapi.Message, step: sender, op: barrierapi.Check})
	switch {
	case err == nil && answer.refused() && answer.body == barrierapi.NotSent:
		return Outcome{Result: Interrupted, Step: senderName, Cause: answer.body, Ended: stored.UpdateTime}, nil
	case err == nil && answer.refused():
		return Outcome{Result: Refused, Step: senderName, Refusal: barrierapi.ParseRefusal(answer.body), Ended: stored.UpdateTime}, nil
	case err == nil:
		err = answer.err()
	}
	if err != nil {
		return Outcome{}, &UndoError{Step: senderName, Op: barrierapi.Check, Err: err}
	}
	return Outcome{Result: Committed}, nil
}

func (s Sender) check() error {
	if s.Commit == nil {
		return fmt.Errorf("%w: a message's sender needs a Commit", ErrInvalid)
	}
	return Step{Name: senderName, URL: s.CheckURL}.check()
}
