package barrier

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"

	"seckill/barrier-sql/barrierapi"
	"seckill/barrier-sql/internal/undolog"
	"seckill/internal/loop"
)

// unboundedPool stands in for the size of a pool that has no limit.
const unboundedPool = 64

// Coordinator tells a service what has been decided for a gid. A *flow.Client is one.
type Coordinator interface {
	Decision(ctx context.Context, gid string) (barrierapi.Decision, error)
}

// global is what XA and AT keep for one database.
type global struct {
	pool     *sql.DB
	undoLog  *undolog.Log
	lockLine lockLines
	// held has the connection of each XA branch that was prepared a moment ago, by xid.
	held sync.Map
	// xaSlots keeps half the pool from XA's first phases. They wait for row locks,
	// and the commit that frees those may need a connection too.
	xaSlots  chan struct{}
	database string
}

// EnableGlobal lets the guard's branches take part in XA and AT transactions, until stop is called. Call it
// before the database is in use. Both patterns hold locks until a second phase that DTM can fail to send,
// so it starts a sweep, which asks the coordinator about old locks. That must be the callers' coordinator.
func (g *Guard) EnableGlobal(ctx context.Context, coordinator Coordinator) (stop func(), err error) {
	state := &global{}
	if state.pool, err = g.db.DB(); err != nil {
		return nil, err
	}
	state.xaSlots = make(chan struct{}, max(1, cmp.Or(state.pool.Stats().MaxOpenConnections, unboundedPool)/2))
	if err = state.pool.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&state.database); err != nil {
		return nil, err
	}
	if state.undoLog, err = undolog.Install(g.db); err != nil {
		return nil, err
	}
	g.global = state

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var sweeping sync.WaitGroup
	sweeping.Go(func() {
		loop.Every(ctx, "sweep of XA branches and global locks", sweepInterval, nil, func(ctx context.Context) error {
			return g.sweep(ctx, coordinator)
		})
	})
	return func() {
		cancel()
		sweeping.Wait()
		for xid := range state.held.Range {
			state.letGo(xid.(string))
		}
	}, nil
}

var errNotEnabled = fmt.Errorf("%w: the service has not called EnableGlobal, which XA and AT need", errBadCall)

// release returns a connection to its pool or, if its session is not as the pool expects, closes it.
func release(conn *sql.Conn, clean bool) {
	if !clean {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // this is how database/sql is told
	}
	_ = conn.Close() // fails only if it is closed already
}

var errNoCommit = errors.New("the work must not end the transaction by itself")
