package undolog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"seckill/internal/sqldb"
)

// LockedError means that a row is under the global lock of another transaction.
type LockedError struct {
	Table, Holder string
	// Key is the lock's row in global_locks.
	Key string
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("a row of %s is under the global lock of %s", e.Table, e.Holder)
}

// lock takes the global locks of rows whose database locks the transaction has. A lock belongs to
// the gid, so its other branches pass too. It does not wait: the holder's rollback needs these rows.
func (s *statement) lock(ctx context.Context, t *table, rows []row) error {
	var keys []string
	for _, row := range rows {
		keys = append(keys, row.locks...)
	}
	return s.take(ctx, t, keys)
}

func (s *statement) take(ctx context.Context, t *table, wanted []string) error {
	var keys []string
	var values []any
	for _, key := range slices.Sorted(slices.Values(wanted)) {
		if !s.locked[key] {
			s.locked[key] = true
			keys, values = append(keys, key), append(values, key, s.gid)
		}
	}
	if s.gid != "" && len(keys) > 0 {
		result, err := s.pool.ExecContext(ctx, "INSERT IGNORE INTO global_locks (lock_key, gid) VALUES "+sqldb.Tuples(len(keys), 2), values...)
		if err != nil {
			return err
		}
		if taken, err := result.RowsAffected(); err != nil || taken == int64(len(keys)) {
			return err
		}
	}
	return s.checkFree(ctx, t, keys)
}

// checkFree fails if another transaction has one of the locks.
func (s *statement) checkFree(ctx context.Context, t *table, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	args := []any{s.gid}
	for _, key := range keys {
		args = append(args, key)
	}
	locked := &LockedError{Table: t.name}
	others := "SELECT lock_key, gid FROM global_locks WHERE gid <> ? AND lock_key IN " + sqldb.Tuples(1, len(keys)) + " LIMIT 1"
	err := s.pool.QueryRowContext(ctx, others, args...).Scan(&locked.Key, &locked.Holder)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return cmp.Or[error](err, locked)
}

// parentsOnlyOf returns the locks of the parents that r refers to and other does not.
func (r row) parentsOnlyOf(other row) []string {
	return slices.DeleteFunc(slices.Clone(r.parents), func(key string) bool { return slices.Contains(other.parents, key) })
}
