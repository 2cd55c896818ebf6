package inspect

import (
	"cmp"
	"slices"
	"strings"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

// timeline is all that DTM knows of a transaction. Its methods put each pattern's steps in the order in which they run.
type timeline struct {
	Summary
	detail    dtmapi.Detail
	described flow.Description
	failures  []dtmapi.Failure
}

func (t timeline) steps() []Step {
	switch t.Type {
	case "saga":
		return t.saga()
	case "tcc":
		steps := slices.Concat(t.firstPhase(barrierapi.Confirm, "try"), reversed(t.called(barrierapi.Confirm)), reversed(t.called(barrierapi.Cancel)))
		if t.described.Pattern == barrierapi.AT {
			for i, step := range steps {
				steps[i].Note = cmp.Or(step.Note, atNotes[step.Op])
				if step.State == Retrying && isDirtyRow(step.LastError) {
					steps[i].Note = "Someone outside the transaction has changed this row. The rollback goes on once it again has the value that the transaction left."
				}
			}
		}
		return steps
	case "xa":
		return slices.Concat(t.firstPhase(barrierapi.Commit, "prepare"), t.called(barrierapi.Commit), t.called(barrierapi.Rollback))
	case "msg":
		return append(t.sender(), t.called(barrierapi.Action)...)
	default:
		return t.workflow()
	}
}

var atNotes = map[string]string{
	"try":     "Commits the work locally, with an undo log and a global lock on each row.",
	"confirm": "Deletes the undo log and the global locks.",
	"cancel":  "Restores the rows from the undo log, unless someone else has changed them.",
}

// called returns the steps of an op that DTM itself calls.
func (t timeline) called(name barrierapi.Op) (steps []Step) {
	for _, op := range t.detail.Ops {
		if op.Op == string(name) {
			steps = append(steps, t.stepOf(op, name.IsUndo() == (t.Status == dtmapi.Aborting)))
		}
	}
	return steps
}

func reversed(steps []Step) []Step {
	slices.Reverse(steps)
	return steps
}

func (t timeline) saga() []Step {
	actions, undos := t.called(barrierapi.Action), t.called(barrierapi.Compensate)
	for i := 1; i < min(len(actions), len(undos)); i++ {
		// DTM compensates no action that it cannot have reached.
		if undos[i].State == Waiting && actions[i].State == NotRun && actions[i-1].State != Succeeded {
			undos[i].State = NotRun
		}
	}
	return append(actions, reversed(undos)...)
}

// firstPhase stands in for the calls that the caller makes itself. DTM knows of each only that its branch was registered.
func (t timeline) firstPhase(second barrierapi.Op, name string) (steps []Step) {
	outcome := t.described.Outcome
	// Only after every first phase has succeeded does a caller submit.
	submitted := t.Status == dtmapi.Submitted || t.Status == dtmapi.Succeed || slices.ContainsFunc(t.called(second), func(s Step) bool { return s.Ended != nil })
	registered := slices.DeleteFunc(slices.Clone(t.detail.Ops), func(op dtmapi.Op) bool { return op.Op != string(second) })
	for i, op := range registered {
		step := Step{BranchID: op.BranchID, Service: t.service(op), Op: name, State: Unseen, Ended: op.CreateTime}
		stepName := t.described.Names[op.BranchID]
		if stepName == "" {
			step.Service, _, _ = strings.Cut(step.Service, "/") // the path is that of the second phase
		}
		switch {
		case submitted:
			step.State = Succeeded
		case stepName != "" && stepName == outcome.Step && outcome.Result == flow.Refused:
			step.State, step.LastError = Refused, outcome.Refusal.Error()
		case stepName != "" && stepName == outcome.Step:
			step.State, step.LastError = GivenUp, outcome.Cause
		case stepName != "" && i < len(registered)-1: // a plan registers a step once the one before has succeeded
			step.State = Succeeded
		default:
			step.Note = "The caller makes this call itself, so DTM sees neither its URL nor its answer."
		}
		steps = append(steps, step)
	}
	return steps
}

// sender is the local transaction of a two-phase message. DTM asks about it if the submit does not come.
func (t timeline) sender() []Step {
	if t.CheckURL == "" {
		return nil
	}
	step := t.stepOf(dtmapi.Op{BranchID: "00", Op: string(barrierapi.Check), URL: t.CheckURL}, true)
	step.Service, step.Op = "sender", "local transaction"
	switch {
	case t.Status == dtmapi.Prepared:
		step.Note = "The sender has not submitted. After the timeout, DTM asks it whether it committed."
	case t.Stopped:
		step.State = Unseen
	case t.Status == dtmapi.Failed:
		step.State, step.Note = Refused, "It did not commit, so the message is dropped."
	default:
		step.State, step.NextRetry, step.Attempts = Succeeded, nil, nil
	}
	return []Step{step}
}

// workflow has a step for each result that the workflow's own process has stored. DTM calls that process only to resume it.
func (t timeline) workflow() (steps []Step) {
	name := customDataOf(t.detail.Transaction).Name
	for _, op := range t.detail.Ops {
		step := t.stepOf(op, false)
		step.Service, step.Ended, step.Attempts = cmp.Or(name, "workflow"), cmp.Or(step.Ended, op.CreateTime), nil
		steps = append(steps, step)
	}
	if resume := t.stepOf(dtmapi.Op{BranchID: "00", Op: name, URL: t.CheckURL}, true); resume.LastError != "" && !t.Finished() {
		resume.Op, resume.Note = "resume", "DTM asks the workflow's process to go on."
		steps = append(steps, resume)
	}
	return steps
}
