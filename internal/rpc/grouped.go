package rpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/time/rate"

	"seckill/internal/crowd"
	"seckill/internal/group"
	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/internal/problem"
)

const (
	// MaxGroup bounds the calls that one request carries.
	MaxGroup        = 512
	maxGroupBytes   = 1 << 20
	maxWaitingCalls = 8192
	// With several requests in flight, one that is lost holds up only its own calls.
	groupLanes, groupStagger = 3, 8 * time.Millisecond
)

// ErrAgain is a handler's verdict on a call that has met another at the same row. The caller sends it
// again in a later group, so that its wait for the row delays no other call.
var ErrAgain = problem.New(problem.Unavailable, "another request is changing the same thing; send the same request again")

var errFailed = problem.New(problem.Unavailable, "the database did not take the request; send the same request again")

// An outage fails every group, and a few lines a second tell the same story.
var logFault = rate.Sometimes{Interval: 200 * time.Millisecond}

// Grouped is a call with one reply, like Endpoint. Calls that are waiting travel together in one request.
type Grouped[In, Out any] struct {
	Path   string
	queues sync.Map // a *group.Queue for each queueKey
}

// The crowd's calls wait apart from the others, so that they cannot fill the queue for them.
type queueKey struct {
	service Client
	crowd   bool
}

// Verdict is a handler's answer to one call of a group.
type Verdict[Out any] struct {
	Out Out
	Err error
}

type wireVerdict[Out any] struct {
	Out     *Out           `json:"out,omitzero"`
	Problem *problem.Error `json:"problem,omitzero"`
	Again   bool           `json:"again,omitzero"`
}

// Call sends in to the service. A refusal comes back as a *problem.Error.
func (g *Grouped[In, Out]) Call(ctx context.Context, service Client, in In) (Out, error) {
	queue, encoded := g.queue(queueKey{service, crowd.Marked(ctx)}), jsonx.Marshal(in)
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		out, err := queue.Do(ctx, encoded)
		if !errors.Is(err, ErrAgain) || loop.Sleep(ctx, pause) != nil {
			return out, err
		}
	}
}

func (g *Grouped[In, Out]) queue(key queueKey) *group.Queue[jsontext.Value, Out] {
	queue, found := g.queues.Load(key)
	if !found {
		queue, _ = g.queues.LoadOrStore(key, group.New(group.Config[jsontext.Value, Out]{
			Run: func(ctx context.Context, calls []*group.Member[jsontext.Value, Out]) error {
				return g.send(ctx, key.service, calls)
			},
			IsOutage: func(error) bool { return true }, // the service answers one call's fault with that call's verdict
			Bytes:    func(in jsontext.Value) int { return len(in) },
			MaxBytes: maxGroupBytes, MaxSize: MaxGroup, MaxWaiting: maxWaitingCalls, Lanes: groupLanes, Stagger: groupStagger, Timeout: Timeout,
		}))
	}
	return queue.(*group.Queue[jsontext.Value, Out])
}

// send uses the transport without a bound. The lanes bound these requests, and no other call can take their connections.
func (g *Grouped[In, Out]) send(ctx context.Context, service Client, calls []*group.Member[jsontext.Value, Out]) error {
	ins := make([]jsontext.Value, len(calls))
	for i, call := range calls {
		ins[i] = call.In
	}
	response, err := service.postBy(ctx, Transport.RoundTrip, g.Path, ins)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	verdicts := make([]wireVerdict[Out], 0, len(calls))
	if err := jsonx.Read(response.Body, &verdicts); err != nil {
		return fmt.Errorf("read the reply of %s: %w", g.Path, err)
	}
	if len(verdicts) != len(calls) {
		return fmt.Errorf("%s gave %d verdicts for %d calls", g.Path, len(verdicts), len(calls))
	}
	for i, verdict := range verdicts {
		switch {
		case verdict.Out != nil:
			calls[i].Out = *verdict.Out
		case verdict.Problem != nil:
			calls[i].Err = verdict.Problem
		case verdict.Again:
			calls[i].Err = ErrAgain
		default:
			calls[i].Err = errFailed
		}
	}
	return nil
}

// Serve answers each group with handle, which returns a verdict for each call, in order.
func (g *Grouped[In, Out]) Serve(mux *http.ServeMux, handle func(context.Context, []In) ([]Verdict[Out], error)) {
	Endpoint[[]In, []wireVerdict[Out]](g.Path).Serve(mux, func(ctx context.Context, ins []In) ([]wireVerdict[Out], error) {
		verdicts, err := handle(ctx, ins)
		encoded := make([]wireVerdict[Out], len(verdicts))
		var fault error
		for i := range verdicts {
			switch refusal, isRefusal := errors.AsType[*problem.Error](verdicts[i].Err); {
			case verdicts[i].Err == nil:
				encoded[i].Out = &verdicts[i].Out
			case refusal == ErrAgain:
				encoded[i].Again = true
			case isRefusal:
				encoded[i].Problem = refusal
			default:
				fault = verdicts[i].Err
			}
		}
		if fault != nil {
			logFault.Do(func() { slog.Warn("request failed", "method", http.MethodPost, "path", g.Path, "error", fault) })
		}
		return encoded, err
	})
}
