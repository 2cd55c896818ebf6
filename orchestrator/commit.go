package orchestrator

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"seckill/internal/group"
	"seckill/internal/sqldb"
)

// READ COMMITTED takes no gap locks, with which two instances that insert new gids would deadlock.
const begin = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;START TRANSACTION;"

var (
	errNoConnection = errors.New("no connection to DTM's database")
	complain        = rate.Sometimes{Interval: time.Second}
)

// write is one change to one transaction.
type write struct {
	gid   string
	bytes int
	// checkConfirms asks for lockedRow.unconfirmed, which costs a statement.
	checkConfirms bool
	// plan adds the change to the script, or adds nothing and says why. It may be called more than once.
	plan func(*script, lockedRow) error
}

// lockedRow is how a transaction stands while a write has its lock. It is zero for an unknown gid.
type lockedRow struct {
	id        uint64
	status    string
	nextRetry sql.NullTime
	// unconfirmed has the ids of the branches whose confirm or commit has not succeeded.
	unconfirmed []string
}

type pendingWrite = group.Member[write, struct{}]

// write makes a change together with whatever others are waiting, and returns once it is synced.
func (s *store) write(w write) error {
	w = s.withHeldOps(w)
	_, err := s.writes.Do(context.Background(), w)
	if !sqldb.IsLockTrouble(err) {
		return err
	}
	// Another instance has the row. A group never waits for a lock, since that instance may be frozen.
	ctx, cancel := bounded(context.Background())
	defer cancel()
	alone := &pendingWrite{In: w}
	if err := s.commit(ctx, []*pendingWrite{alone}, ""); err != nil {
		return err
	}
	return alone.Err
}

// commit takes two round trips, however many writes there are. The first locks their transactions'
// rows. Each write then decides from its row, and the second sends all the changes with the COMMIT.
func (s *store) commit(ctx context.Context, writes []*pendingWrite, lockOption string) (err error) {
	defer func() {
		if err != nil && !sqldb.IsDuplicate(err) && !sqldb.IsLockTrouble(err) {
			complain.Do(func() { slog.Warn("DTM's database failed a write", "error", err) })
		}
	}()
	connection, err := s.pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoConnection, err)
	}
	defer release(ctx, connection, &err)
	rows, err := lockRows(ctx, connection, writes, lockOption)
	if err != nil {
		return err
	}
	changes := script{now: time.Now()}
	for _, w := range writes {
		w.Err = w.In.plan(&changes, rows[w.In.gid])
	}
	text, args := changes.build()
	if text != "" {
		text += ";"
	}
	// The server stops at the first statement that fails, so it commits all the changes or none.
	_, err = connection.ExecContext(ctx, text+"COMMIT", args...)
	return err
}

// release returns a connection to the pool, but never with a transaction open.
func release(ctx context.Context, connection *sql.Conn, failure *error) {
	if *failure != nil {
		if _, err := connection.ExecContext(ctx, "ROLLBACK"); err != nil {
			_ = connection.Raw(func(any) error { return driver.ErrBadConn }) // this discards it
		}
	}
	_ = connection.Close()
}

func lockRows(ctx context.Context, connection *sql.Conn, writes []*pendingWrite, lockOption string) (map[string]lockedRow, error) {
	var queries script
	lock := queries.statement(lockTransactions + lockOption)
	for _, w := range writes {
		lock.addRow(w.In.gid)
		if w.In.checkConfirms {
			queries.statement(findUnconfirmed).addRow(w.In.gid)
		}
	}
	text, args := queries.build()
	results, err := connection.QueryContext(ctx, begin+text, args...)
	if err != nil {
		return nil, err
	}
	defer results.Close()
	rows := make(map[string]lockedRow, len(writes))
	var gid string
	for results.Next() {
		var row lockedRow
		if err := results.Scan(&gid, &row.id, &row.status, &row.nextRetry); err != nil {
			return nil, err
		}
		rows[gid] = row
	}
	for more := results.Err() == nil && results.NextResultSet(); more && results.Next(); {
		var branchID string
		if err := results.Scan(&gid, &branchID); err != nil {
			return nil, err
		}
		row := rows[gid]
		row.unconfirmed = append(row.unconfirmed, branchID)
		rows[gid] = row
	}
	return rows, results.Err()
}
