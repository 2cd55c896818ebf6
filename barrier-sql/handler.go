package barrier

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/secret"
)

// Work goes on when DTM stops waiting for it: otherwise a slow database would never finish a batch.
const workTimeout = 20 * time.Second

// Runner delivers a call. Barrier.Run, bound to a branch, is the one that services use.
type Runner func(context.Context, Call) (barrierapi.Reply, error)

// Handler serves every op of branch at one URL, to callers who hold the gid's credential.
func (b *Barrier) Handler(branchSecret secret.Pair, branch Branch) http.Handler {
	return Serve(branchSecret, func(ctx context.Context, call Call) (barrierapi.Reply, error) {
		return b.Run(ctx, branch, call)
	})
}

// Serve speaks DTM's protocol for run. DTM looks for its keywords anywhere in a reply,
// so no reply repeats anything that a user wrote.
func Serve(branchSecret secret.Pair, run Runner) http.Handler {
	complain := &rate.Sometimes{First: 20, Interval: time.Second} // an outage fails every retry alike
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		call := Call{
			GID: query.Get("gid"), Mode: batch.Mode(query.Get("trans_type")), BranchID: query.Get("branch_id"),
			Op: query.Get("op"), Fence: query.Has(barrierapi.FenceParameter),
		}
		if !branchSecret.Signed(call.GID, r.Header.Get(barrierapi.CredentialHeader)) {
			problem.Write(w, r, problem.New(problem.Unauthorized, "a branch needs the credential of its gid"))
			return
		}
		if jsonx.Read(http.MaxBytesReader(w, r.Body, 2*batch.MaxBytes), &call.Batch) != nil || call.Batch.Len() == 0 {
			problem.Write(w, r, problem.New(problem.Invalid, "the body is not a batch"))
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), workTimeout)
		defer cancel()
		reply, err := run(ctx, call)
		if refusal, refused := errors.AsType[batch.Refusal](err); refused {
			http.Error(w, refusal.Error(), http.StatusConflict) // short: DTM stores it in 1,024 characters
			return
		}
		if err != nil {
			complain.Do(func() {
				slog.Warn("branch failed and will be tried again", "gid", call.GID, "op", call.Op, "error", err)
			})
			http.Error(w, "the service's database did not complete the call", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = jsonx.Write(w, reply) // fails only when the caller has gone
	})
}
