package inspect

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

const (
	maxPayloadShown = 4000
	// A sale's transaction names the step of an added branch with this and the branch's key.
	addedBranchPrefix = "branch "
)

// The states of a step.
const (
	Succeeded = "succeeded"
	Refused   = "refused"
	Retrying  = "retrying"
	Waiting   = "waiting"
	// GivenUp is a step whose calls were failing when the transaction took another way.
	GivenUp = "given up"
	NotRun  = "not run"
	// Unseen is a call that DTM did not make, and of whose end nothing else tells.
	Unseen = "unknown"
	// TakenOver is an added branch's undo that DTM left to the settler or a repair.
	TakenOver = "taken over"
)

// The services that every transaction of a sale has.
const (
	stockService = "stock"
	orderService = "order"
)

// Step is one op of one branch.
type Step struct {
	BranchID string `json:"branch_id"`
	Service  string `json:"service"`
	Op       string `json:"op"`
	// URL is without its credentials. It is empty where DTM does not know it.
	URL   string `json:"url"`
	State string `json:"state"`
	// Note says what the step does, or why it is in its state, where the op's name does not.
	Note string `json:"note,omitzero"`
	// Attempts is nil where DTM has not counted them.
	Attempts  *int       `json:"attempts"`
	LastError string     `json:"last_error"`
	NextRetry *time.Time `json:"next_retry"`
	// Ended is when the step was last heard of: its end, or its latest failure.
	Ended    *time.Time   `json:"ended"`
	Barriers []BarrierRow `json:"barriers"`
	// Payload is the start of a payload that is not a batch. In a workflow it is what the step returned.
	Payload string `json:"payload,omitzero"`
}

// Undo reports whether the step takes a branch's work back.
func (s Step) Undo() bool { return barrierapi.Op(s.Op).IsUndo() }

// stepOf reads an op that DTM calls. due says whether its turn can still come.
func (t timeline) stepOf(op dtmapi.Op, due bool) Step {
	step := Step{
		BranchID: op.BranchID, Service: t.service(op), Op: op.Op, URL: redact.URL(op.URL), Ended: op.FinishTime,
		Payload: redact.URLs(strings.ToValidUTF8(string(op.Payload[:min(len(op.Payload), maxPayloadShown)]), "\ufffd")),
	}
	calls := 0
	for _, failure := range t.failures {
		if failure.BranchID == op.BranchID && failure.Op == op.Op {
			calls, step.LastError, step.Ended = failure.Calls, redact.URLs(failure.LastError), cmp.Or(step.Ended, &failure.LastTime)
		}
	}
	switch due = due && !t.Finished(); {
	case op.Status == dtmapi.Succeed:
		step.State, calls = Succeeded, calls+1
	case op.Status == dtmapi.Failed:
		step.State, calls = Refused, max(calls, 1)
	case due && calls > 0:
		step.State, step.NextRetry = Retrying, t.NextRetry
	case due:
		step.State = Waiting
	case calls > 0:
		step.State = GivenUp
	default:
		step.State = NotRun
	}
	if t.Attempts != nil {
		step.Attempts = &calls
	}
	return step
}

// service names who is behind an op: by its URL, unless the caller gave the step a name.
func (t timeline) service(op dtmapi.Op) string {
	address, err := url.Parse(op.URL)
	switch name := t.described.Names[op.BranchID]; {
	case op.URL == "":
		return "no call"
	case err != nil || address.Host == "":
		return cmp.Or(name, redact.URL(op.URL))
	case strings.HasSuffix(address.Path, stockapi.BranchPath):
		return stockService
	case strings.HasSuffix(address.Path, orderapi.BranchPath):
		return orderService
	default:
		return cmp.Or(strings.TrimPrefix(name, addedBranchPrefix), address.Host+address.Path)
	}
}
