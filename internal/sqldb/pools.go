package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"seckill/internal/crowd"
)

const (
	// A pool takes an eighteenth of the server's max_connections, within these bounds.
	// That lets three of every role share a server that has the default of 151.
	serverShare, smallestPool, largestPool = 18, 8, 32
	largestCrowdPool                       = 8
	// After a switchover, a process that only reads would stay with the old primary for good.
	connectionLifetime = 4 * time.Second
)

// pools is what GORM takes for one pool. The crowd's statements have connections of their own.
type pools struct {
	work, crowd *sql.DB
	// migrations waits for an answer however long it takes, since a migration may copy every row of a table.
	migrations *sql.DB
}

func openPools(connector, patient driver.Connector) *pools {
	p := &pools{migrations: sql.OpenDB(patient)}
	p.migrations.SetMaxIdleConns(0)
	shared := &serverConnector{Connector: connector, pools: p}
	p.work, p.crowd = sql.OpenDB(shared), sql.OpenDB(shared)
	p.resize(smallestPool)
	return p
}

func (p *pools) resize(connections int) {
	for pool, size := range map[*sql.DB]int{p.work: connections, p.crowd: min(connections/2, largestCrowdPool)} {
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		pool.SetConnMaxLifetime(connectionLifetime)
	}
}

func (p *pools) pick(ctx context.Context) *sql.DB {
	if crowd.Marked(ctx) {
		return p.crowd
	}
	return p.work
}

func (p *pools) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return p.pick(ctx).PrepareContext(ctx, query)
}

func (p *pools) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return p.pick(ctx).ExecContext(ctx, query, args...)
}

func (p *pools) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return p.pick(ctx).QueryContext(ctx, query, args...)
}

func (p *pools) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return p.pick(ctx).QueryRowContext(ctx, query, args...)
}

func (p *pools) BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	return p.pick(ctx).BeginTx(ctx, options)
}

// GetDBConn is what gorm.DB.DB returns.
func (p *pools) GetDBConn() (*sql.DB, error) { return p.work, nil }

func (p *pools) Close() error {
	return errors.Join(p.work.Close(), p.crowd.Close(), p.migrations.Close())
}
