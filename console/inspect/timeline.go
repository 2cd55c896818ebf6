package inspect

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

const maxPayloadShown = 4000

// The states of a step.
const (
	Succeeded = "succeeded"
	Refused   = "refused"
	Retrying  = "retrying"
	Waiting   = "waiting"
	// GivenUp is a step whose calls were failing when the transaction took another way.
	GivenUp = "given up"
	NotRun  = "not run"
	// Unseen is a try: the client makes it, so DTM does not know how it went.
	Unseen = "unknown"
)

// Step is one op of one branch.
type Step struct {
	BranchID string `json:"branch_id"`
	Service  string `json:"service"`
	Op       string `json:"op"`
	URL      string `json:"url"`
	State    string `json:"state"`
	// Attempts is nil where DTM has not counted them.
	Attempts  *int       `json:"attempts"`
	LastError string     `json:"last_error"`
	NextRetry *time.Time `json:"next_retry"`
	// Ended is when the step was last heard of: its end, or its latest failure.
	Ended    *time.Time   `json:"ended"`
	Barriers []BarrierRow `json:"barriers"`
	// Payload is the start of a payload that is not a batch.
	Payload string `json:"payload,omitzero"`
}

// Undo reports whether the step takes a branch's work back.
func (s Step) Undo() bool { return s.Op == "compensate" || s.Op == "cancel" || s.Op == "rollback" }

// timeline puts a transaction's ops in the order in which they run.
func timeline(t Summary, ops []dtmapi.Op, failures []dtmapi.Failure) (steps []Step) {
	if t.Type == "tcc" {
		for _, op := range named(ops, "confirm") {
			steps = append(steps, tryOf(t, op))
		}
	}
	for _, op := range inOrder(t, ops) {
		steps = append(steps, stepOf(t, op, failures))
	}
	return steps
}

func inOrder(t Summary, ops []dtmapi.Op) []dtmapi.Op {
	switch t.Type {
	case "saga":
		return append(named(ops, "action"), reversed(named(ops, "compensate"))...)
	case "tcc":
		return append(reversed(named(ops, "confirm")), reversed(named(ops, "cancel"))...)
	case "xa":
		return append(named(ops, "commit"), named(ops, "rollback")...)
	}
	return ops
}

func named(ops []dtmapi.Op, name string) []dtmapi.Op {
	return slices.DeleteFunc(slices.Clone(ops), func(op dtmapi.Op) bool { return op.Op != name })
}

func reversed(ops []dtmapi.Op) []dtmapi.Op {
	slices.Reverse(ops)
	return ops
}

// tryOf stands in for a try, of which DTM knows only that its branch was registered just before.
func tryOf(t Summary, confirm dtmapi.Op) Step {
	step := Step{BranchID: confirm.BranchID, Op: "try", State: Unseen, Ended: confirm.CreateTime}
	step.Service, _ = describe(confirm.URL)
	if t.Status == dtmapi.Submitted || t.Status == dtmapi.Succeed {
		step.State = Succeeded // or the client would not have submitted
	}
	return step
}

func stepOf(t Summary, op dtmapi.Op, failures []dtmapi.Failure) Step {
	step := Step{
		BranchID: op.BranchID, Op: op.Op, Ended: op.FinishTime,
		Payload: strings.ToValidUTF8(string(op.Payload[:min(len(op.Payload), maxPayloadShown)]), "\ufffd"),
	}
	step.Service, step.URL = describe(op.URL)
	calls := 0
	for _, failure := range failures {
		if failure.BranchID == op.BranchID && failure.Op == op.Op {
			calls, step.LastError, step.Ended = failure.Calls, failure.LastError, cmp.Or(step.Ended, &failure.LastTime)
		}
	}
	canRun := !t.Finished() && step.Undo() == (t.Status == dtmapi.Aborting)
	switch {
	case op.Status == dtmapi.Succeed:
		step.State, calls = Succeeded, calls+1
	case op.Status == dtmapi.Failed:
		step.State = Refused
	case canRun && calls > 0:
		step.State, step.NextRetry = Retrying, t.NextRetry
	case canRun:
		step.State = Waiting
	case calls > 0:
		step.State = GivenUp
	default:
		step.State = NotRun
	}
	if t.Attempts != nil && t.Type != "workflow" { // a workflow's client makes its calls
		step.Attempts = &calls
	}
	return step
}

// describe names the service behind a branch's URL, and hides any password in it.
func describe(address string) (service, shown string) {
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		return "no call", ""
	case err != nil || parsed.Host == "":
		return address, address
	case strings.HasSuffix(parsed.Path, stockapi.BranchPath):
		return "stock", parsed.Redacted()
	case strings.HasSuffix(parsed.Path, orderapi.BranchPath):
		return "order", parsed.Redacted()
	}
	return parsed.Host + parsed.Path, parsed.Redacted()
}
