// Package salebranch is what the stock and order services share as branches of a purchase's
// transaction: the payload's type, the credential, and the calls that the API makes about their barriers.
package salebranch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/internal/sqldb"
)

// The library's types, for a payload that is a batch of purchases.
type (
	Call   = barrier.Call[batch.Batch]
	Work   = barrier.Work[batch.Batch]
	Branch = barrier.Branch[batch.Batch]
	Runner = barrier.Runner[batch.Batch]
)

// The calls that both services answer.
const (
	// Rows lists the barrier rows of a gid.
	Rows rpc.Endpoint[string, []barrierapi.Row] = "/rpc/barrier/rows"
	// Purge deletes a bounded number of rows written before a time, and says how many.
	Purge rpc.Endpoint[time.Time, int64] = "/rpc/barrier/purge"
	// Vouch lets one gid in on the shared branch secret. Version 0.1 stored transactions with no other credential.
	Vouch rpc.Endpoint[string, rpc.None] = "/rpc/barrier/vouch"
)

// Guard is a service's barrier. It has a pool of its own, so that no crowd of readers can keep a transaction waiting.
type Guard struct {
	*barrier.Guard
	db                  *gorm.DB
	token, branchSecret secret.Pair
}

// Open returns the barrier of a service. Its credentials are signed with the service's token,
// because every added branch knows branchSecret.
func Open(ctx context.Context, dsn string, token, branchSecret secret.Pair) (*Guard, error) {
	db, err := sqldb.Open(dsn)
	if err != nil {
		return nil, err
	}
	guard, err := barrier.New(ctx, db, token.Current, token.Previous)
	if err != nil {
		return nil, errors.Join(err, sqldb.Close(db))
	}
	return &Guard{Guard: guard, db: db, token: token, branchSecret: branchSecret}, nil
}

// Close closes the barrier's pool.
func (g *Guard) Close() error { return sqldb.Close(g.db) }

// Handler serves the service's branch.
func (g *Guard) Handler(run Runner) http.Handler {
	return g.admitVouched(barrier.Serve(g.Guard, func(ctx context.Context, call Call) (barrierapi.Reply, error) {
		if call.Payload.Len() == 0 {
			return barrierapi.Reply{}, barrier.Refuse("the batch is empty")
		}
		return run(ctx, call)
	}))
}

// ServeCalls adds this package's calls to mux, which the service guards with its token.
func (g *Guard) ServeCalls(mux *http.ServeMux) {
	Purge.Serve(mux, g.Purge)
	Vouch.Serve(mux, g.vouch)
	Rows.Serve(mux, func(ctx context.Context, gid string) (rows []barrierapi.Row, err error) {
		err = g.db.WithContext(ctx).Table("barrier").Where("gid = ? AND op <> ?", gid, vouched).Order("create_time, branch_id, op").Find(&rows).Error
		return rows, err
	})
}
