package flow

import (
	"errors"
	"fmt"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
)

// Result is one of the three ways in which a global transaction ends.
type Result string

const (
	// Committed means that every step has taken effect.
	Committed Result = "committed"
	// Refused means that a step said no, and that no step's effect remains.
	Refused Result = "refused"
	// Interrupted means that a failure, a timeout or a stop rolled the transaction back.
	// Nobody said no, so the same plan may commit under a new gid.
	Interrupted Result = "interrupted"
)

// Outcome is how a global transaction ended. It is the same whoever asks, and whenever.
type Outcome struct {
	Result Result
	// Step names the step that refused, or the one at which the transaction was interrupted, if that is known.
	Step string
	// Refusal has the reasons of the step that refused. It is empty if the step gave none.
	Refusal barrierapi.Refusal
	// Cause says what interrupted the transaction.
	Cause string
	// Ended is when DTM recorded a rollback.
	Ended time.Time
}

func (o Outcome) String() string {
	text := string(o.Result)
	if o.Step != "" {
		text += " at " + o.Step
	}
	if why := o.Refusal.Reason() + o.Cause; why != "" {
		text += ": " + why
	}
	return text
}

var (
	// ErrForceStopped means that DTM was told to give the transaction up, and undid nothing. Conclude ends it.
	ErrForceStopped = errors.New("the transaction was force-stopped")
	// ErrCannotStop means that the decision to commit may have been made, so that only the second phase is left.
	ErrCannotStop = errors.New("the transaction is already being committed, and cannot be stopped")
	// ErrUnknown means that DTM has no record of the gid.
	ErrUnknown = errors.New("DTM does not know the transaction")
)

// UnfinishedError means that DTM is still at work, and waits for Step to answer Op.
// Step is empty if every step has answered.
type UnfinishedError struct {
	Status dtmapi.Status
	Step   string
	Op     barrierapi.Op
	// Reason is why it is being rolled back, if it is. A wrong URL or secret fails the undo too, and shows only here.
	Reason string
}

func (e *UnfinishedError) Error() string {
	text := fmt.Sprintf("the transaction is still %s", e.Status)
	if e.Step != "" {
		text += fmt.Sprintf(", and waits for the %s of %s", e.Op, e.Step)
	}
	if e.Reason != "" {
		text += "; the reason for its rollback: " + e.Reason
	}
	return text
}

// UndoError means that a step did not answer a call of Conclude with success. Op is an undo, a
// message's check or, past the point of no return, a confirm. The call is made again by the next Advance or Conclude.
type UndoError struct {
	Step string
	Op   barrierapi.Op
	Err  error
	// Repeated is set if DTM has recorded a success for this very op, so that the call was only a repeat.
	Repeated bool
}

func (e *UndoError) Error() string { return fmt.Sprintf("%s of %s: %v", e.Op, e.Step, e.Err) }

func (e *UndoError) Unwrap() error { return e.Err }
