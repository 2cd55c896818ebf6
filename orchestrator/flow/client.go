// Package flow is the caller's side of a global transaction. Package barrier is a service's side.
//
// A plan names its pattern and its steps, and reads like its diagram:
//
//	outcome, err := flows.Run(ctx, gid, flow.Saga(debit.With(transfer), credit.With(transfer)))
//
// [Saga], [TCC] and [Message] make plans. With [Client.Global], XA and AT need none.
//
// The coordinator is DTM: seckill's orchestrator, or an unmodified server. The gid is the transaction's
// name, which the caller chooses. Running a gid again gives the same outcome and has no further effect,
// so a caller that has crashed, or lost its answer, runs the same gid with the same plan.
package flow

import (
	"context"
	"math"
	"net/http"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/rpc"
	"seckill/orchestrator/dtmapi"
)

// retrySeconds is how soon DTM repeats a call that failed.
const retrySeconds = 2

// Config says where the orchestrator is, and how branches know that a call is genuine.
type Config struct {
	// DTM's token is sent to DTM alone.
	DTM dtmapi.Client
	// BranchSecret signs each gid, for the branches that have no Secret of their own.
	BranchSecret string
}

// Client runs global transactions. It is safe for concurrent use.
type Client struct {
	dtm          dtmapi.Client
	branchSecret string
	branches     *http.Client
}

// New returns a client. It does not connect yet.
func New(config Config) *Client {
	// A redirect would carry the credential and the payload to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{dtm: config.DTM, branchSecret: config.BranchSecret, branches: &http.Client{Transport: rpc.Transport, CheckRedirect: stay}}
}

// pattern is the caller's side of one kind of global transaction.
type pattern interface {
	// start runs a transaction that DTM has not heard of. It returns nil only after a commit.
	start(ctx context.Context, c *Client, gid string, plan Plan) error
	// ops returns the op that DTM sends on its way to a commit, and the one that takes a step back.
	ops() (forward, undo barrierapi.Op)
	// decide submits or aborts a prepared transaction whose caller has stopped.
	decide(ctx context.Context, c *Client, stored record) error
	// waitingAt returns the step whose answer DTM needs next.
	waitingAt(stored record) Step
	// conclude ends a transaction that DTM calls failed.
	conclude(ctx context.Context, c *Client, stored record) (Outcome, error)
}

var patterns = map[barrierapi.Pattern]pattern{
	barrierapi.Saga: saga{}, barrierapi.TCC: tcc{}, barrierapi.XA: xa{}, barrierapi.AT: at{}, barrierapi.Message: message{},
}

// request is what DTM is told of any transaction, whatever its pattern.
func (c *Client) request(gid string, transType barrierapi.Pattern, plan Plan) dtmapi.Request {
	request := dtmapi.Request{
		GID: gid, Type: string(transType), CustomData: plan.note(), WaitResult: true,
		TimeoutSeconds: seconds(plan.Timeout), CallSeconds: seconds(plan.CallTimeout), RetrySeconds: retrySeconds,
	}
	if c.branchSecret != "" {
		request.Headers = map[string]string{barrierapi.CredentialHeader: barrierapi.Sign(c.branchSecret, gid)}
	}
	return request
}

func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }
