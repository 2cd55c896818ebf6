package orchestrator

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/go-sql-driver/mysql"
	"gorm.io/gorm"

	"seckill/internal/group"
	"seckill/internal/sqldb"
)

const (
	maxGroupSize = 256
	// Escaping can double a payload, and a statement must fit max_allowed_packet, which may be only 4 MiB.
	maxGroupBytes = 1 << 20
	// A submit that does not wait for its result leaves work behind, so this is well above maxRequestsAtOnce.
	maxWaiting = 16_384
)

// store is DTM's Store on MySQL, in which concurrent transactions share statements and commits.
// As DTM expects, a method without an error result reports failure by a panic.
type store struct {
	// This stays nil. It stands for the methods that only DTM's own start-up and background
	// loops call, which we do not run: Ping, PopulateData, UpdateBranches and LockOneGlobalTrans.
	storage.Store

	db           *gorm.DB
	pool         *sql.DB
	writes       *group.Queue[write, struct{}]
	transactions *group.Queue[string, []storage.TransGlobalStore]
	ops          *group.Queue[string, []storage.TransBranchStore]
	held         heldOps
	// open ends when the store is closed.
	open       context.Context //nolint:containedctx // DTM passes no context to its store
	markClosed context.CancelFunc
}

func openStore(ctx context.Context, dsn string) (*store, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("not a DSN: %w", err)
	}
	config.MultiStatements = true
	db, err := sqldb.Open(config.FormatDSN())
	if err != nil {
		return nil, err
	}
	s := &store{
		db:           db,
		held:         heldOps{byGID: map[string][]*heldOp{}},
		transactions: newReader(db, func(row *storage.TransGlobalStore) string { return row.Gid }),
		ops:          newReader(db, func(row *storage.TransBranchStore) string { return row.Gid }),
	}
	s.open, s.markClosed = context.WithCancel(context.Background())
	s.writes = group.New(group.Config[write, struct{}]{
		Run:      func(ctx context.Context, writes []*pendingWrite) error { return s.commit(ctx, writes, "NOWAIT") },
		IsOutage: func(err error) bool { return errors.Is(err, errNoConnection) },
		Keys:     func(w write) []string { return []string{w.gid} },
		Bytes:    func(w write) int { return w.bytes },
		MaxBytes: maxGroupBytes, MaxSize: maxGroupSize, MaxWaiting: maxWaiting, Timeout: statementTimeout,
	})
	if s.pool, err = db.DB(); err == nil {
		err = sqldb.Migrate(ctx, db, migrations, "migrations")
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *store) close() error {
	s.markClosed()
	return sqldb.Close(s.db)
}

// GetStorage makes the store its own factory.
func (s *store) GetStorage() storage.Store { return s }

// query runs one statement that is too rare to need a group.
func (s *store) query(run func(db *gorm.DB) *gorm.DB) (rows int64, err error) {
	ctx, cancel := bounded(s.open)
	defer cancel()
	err = sqldb.RetryLocks(func() error {
		result := run(s.db.WithContext(ctx))
		rows = result.RowsAffected
		return result.Error
	})
	return rows, err
}
