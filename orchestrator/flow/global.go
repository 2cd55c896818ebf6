package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
)

// The patterns of Global, in which a service writes no undo.
const (
	XA = barrierapi.XA
	AT = barrierapi.AT
)

const (
	// nameParameter keeps a step's name in its URL. DTM's note is written before the steps are known.
	nameParameter = "step"
	// noPayload is the body of a second phase that needs none. DTM would send an empty one as a GET.
	noPayload = "null"
)

// ErrNoTransaction is the error of a Call whose context did not come from Global.
var ErrNoTransaction = errors.New("a branch can be called only inside Global, with its context")

// Global runs body as one XA or AT transaction, as Seata's @GlobalTransactional does. Inside it, each
// [Branch.Call] is a step. All commit if body returns nil within 10 seconds and no call has failed,
// and otherwise all are rolled back. Body takes effect at most once for a gid. Errors are as for Run.
func (c *Client) Global(ctx context.Context, gid string, pattern barrierapi.Pattern, body func(context.Context) error) (Outcome, error) {
	if pattern != XA && pattern != AT || body == nil {
		return Outcome{}, fmt.Errorf("%w: Global takes flow.XA or flow.AT, and a function", ErrInvalid)
	}
	plan := Plan{Timeout: defaultTimeout, pattern: pattern, body: body}
	if c.Start(ctx, gid, plan) == nil { // DTM refuses to prepare a gid that it has decided, so it need not be asked first
		return Outcome{Result: Committed}, nil
	}
	return c.Run(ctx, gid, plan)
}

// Call makes the branch a step of the Global transaction in ctx, and returns once its work is done.
// After an error, which wraps a barrierapi.Refusal if the branch refused, the transaction can only roll back.
func (b Branch[T]) Call(ctx context.Context, payload T) error {
	s, inside := ctx.Value(scopeKey{}).(*scope)
	if !inside {
		return ErrNoTransaction
	}
	step := b.With(payload)
	position, err := s.begin()
	if err != nil {
		return err
	}
	if err = step.check(); err == nil {
		step.id, step.URL = branchID(position), withQuery(step.URL, url.Values{nameParameter: {step.Name}})
		err = s.join(ctx, step)
	}
	s.end(err)
	return err
}

type scopeKey struct{}

// scope follows the calls of one body, which may make them from several goroutines.
type scope struct {
	join func(context.Context, Step) error

	mutex        sync.Mutex
	begun, ended int
	failure      error
}

var errBodyReturned = errors.New("the function given to Global has returned")

// runBody is the first phase of an XA or an AT. join registers and calls one step.
func runBody(ctx context.Context, body func(context.Context) error, join func(context.Context, Step) error) error {
	s := &scope{join: join}
	bodyErr := body(context.WithValue(ctx, scopeKey{}, s))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err := cmp.Or(s.failure, bodyErr)
	if err == nil && s.ended < s.begun {
		err = fmt.Errorf("%w before its calls", errBodyReturned)
	}
	s.failure = errBodyReturned
	return err
}

func (s *scope) begin() (position int, _ error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failure == nil && s.begun == maxSteps {
		s.failure = fmt.Errorf("%w: it has more than %d steps", ErrInvalid, maxSteps)
	}
	if s.failure != nil {
		return 0, s.failure
	}
	s.begun++
	return s.begun - 1, nil
}

func (s *scope) end(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended, s.failure = s.ended+1, cmp.Or(s.failure, err)
}

// Decision tells a service's sweep what to do with the locks of an XA or an AT.
func (c *Client) Decision(ctx context.Context, gid string) (barrierapi.Decision, error) {
	stored, err := c.dtm.Find(ctx, gid)
	switch {
	case err != nil || stored.Status == dtmapi.Prepared:
		return barrierapi.Undecided, err
	case stored.Status == dtmapi.Submitted || stored.Status == dtmapi.Succeed:
		return barrierapi.ToCommit, nil
	case stored.Status == dtmapi.Failed && stored.RollbackReason == "":
		// It was force-stopped, perhaps halfway through its commit. Only its branches can tell.
		_, err = c.Conclude(ctx, gid)
		return barrierapi.Undecided, err
	}
	// A caller prepares its gid before it calls a branch, so one that DTM does not know can never commit.
	return barrierapi.ToRollBack, nil
}
