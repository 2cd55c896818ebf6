package flow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
)

// These bounds are the widths of the columns in DTM's SQL store.
const (
	maxGIDBytes     = 128
	maxPayloadBytes = 65_535
	maxNoteBytes    = 1024
	maxNameBytes    = 100 // a rollback reason has a name, in quotes, and a refusal
	maxSteps        = 99
)

// ErrInvalid marks a gid or a plan that can never run.
var ErrInvalid = errors.New("invalid transaction")

// Branch is a service's endpoint that takes a T.
type Branch[T any] struct {
	// Name stands for the branch in outcomes and errors.
	Name string
	URL  string
	// Secret, if set, is known to this branch alone, and opens it in place of Config.BranchSecret.
	Secret string
	// PointOfNoReturn marks a last step whose work others can act on at once. If it answers an undo
	// with barrier.ErrIrreversible, Conclude counts the transaction as committed.
	PointOfNoReturn bool
}

// With returns the step that sends payload to the branch, as JSON.
func (b Branch[T]) With(payload T) Step {
	var body bytes.Buffer
	err := jsonx.Write(&body, payload)
	return Step{Name: b.Name, URL: b.URL, Secret: b.Secret, PointOfNoReturn: b.PointOfNoReturn, payload: body.Bytes(), err: err}
}

// Step is a branch with its payload. Its fields are those of Branch.
type Step struct {
	Name, URL, Secret string
	PointOfNoReturn   bool

	id      string // DTM's branch_id
	payload []byte
	err     error // why the payload could not be encoded
	skipped bool
}

// Plan is a pattern with its steps. Saga, TCC and Message make one.
type Plan struct {
	// Timeout is how long the transaction may take to reach its decision. DTM counts whole seconds.
	Timeout time.Duration
	// CallTimeout is how long DTM waits for a branch to answer, before it calls again. Zero means its default of 3 seconds.
	CallTimeout time.Duration

	pattern barrierapi.Pattern
	steps   []Step
	sender  Sender                      // of a message
	body    func(context.Context) error // of an XA or an AT, which finds its steps as it runs
}

func newPlan(pattern barrierapi.Pattern, timeout time.Duration, steps []Step) Plan {
	plan := Plan{Timeout: timeout, pattern: pattern}
	for i, step := range steps {
		step.id = branchID(i)
		plan.steps = append(plan.steps, step)
	}
	return plan
}

// branchID numbers a step as DTM numbers those of a saga.
func branchID(position int) string { return fmt.Sprintf("%02d", position+1) }

func (p Plan) check(gid string) error {
	if err := checkGID(gid); err != nil {
		return err
	}
	if len(p.steps) == 0 && p.body == nil || len(p.steps) > maxSteps {
		return fmt.Errorf("%w: a plan has 1 to %d steps", ErrInvalid, maxSteps)
	}
	if len(p.note()) > maxNoteBytes {
		return fmt.Errorf("%w: the steps' names do not fit DTM's %d bytes", ErrInvalid, maxNoteBytes)
	}
	for i, step := range p.steps {
		if err := step.check(); err != nil {
			return err
		}
		if step.PointOfNoReturn && i != len(p.steps)-1 {
			return fmt.Errorf("%w: step %q is a point of no return, and must come last", ErrInvalid, step.Name)
		}
	}
	if p.pattern == barrierapi.Message {
		return p.sender.check()
	}
	return nil
}

// checkGID refuses the characters that DTM would drop or replace without a word.
func checkGID(gid string) error {
	if gid == "" || len(gid) > maxGIDBytes || strings.ContainsAny(gid, ";\r\n") || !utf8.ValidString(gid) {
		return fmt.Errorf("%w: a gid has 1 to %d bytes of UTF-8, and no semicolon or line break", ErrInvalid, maxGIDBytes)
	}
	return nil
}

func (s Step) check() error {
	address, err := url.Parse(s.URL)
	switch {
	case s.Name == "" || len(s.Name) > maxNameBytes || strings.Contains(s.Name, "://"):
		return fmt.Errorf("%w: a branch needs a Name of at most %d bytes, which is not a URL", ErrInvalid, maxNameBytes)
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return fmt.Errorf("%w: the URL of step %q must start with http:// or https://", ErrInvalid, s.Name)
	case s.err != nil:
		return fmt.Errorf("%w: the payload of step %q: %w", ErrInvalid, s.Name, s.err)
	case len(s.payload) > maxPayloadBytes:
		return fmt.Errorf("%w: the payload of step %q has %d bytes, and DTM stores %d", ErrInvalid, s.Name, len(s.payload), maxPayloadBytes)
	}
	return nil
}
