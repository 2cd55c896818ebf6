package undolog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// lockKeys names a row by each of its unique keys. A value that an undecided transaction has freed
// must stay free, or its rollback could not put the row back.
func (t *table) lockKeys(row image) (keys []string) {
	var primary []string
	for _, c := range t.key {
		primary = append(primary, c.name)
	}
	for _, columns := range append([][]string{primary}, t.unique...) {
		if slices.ContainsFunc(columns, func(name string) bool { return row[name] == nil }) {
			continue // NULLs never collide
		}
		name := sha256.New()
		_, _ = fmt.Fprintf(name, "%q", t.name) // a hash takes every write
		for _, column := range columns {
			value := *row[column]
			if t.foldsCase(column) {
				value = strings.ToLower(strings.TrimRight(value, " "))
			}
			_, _ = fmt.Fprintf(name, "%q%q", column, value)
		}
		keys = append(keys, hex.EncodeToString(name.Sum(nil)[:16]))
	}
	return keys
}

// foldsCase reports whether a column is text, which most collations compare without case or trailing spaces.
func (t *table) foldsCase(name string) bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name && c.charset != "" })
}

// lock takes the global locks of rows whose database locks the transaction has. A lock belongs to
// the gid, so its other branches pass too. It does not wait: the holder's rollback needs these rows.
func (s *statement) lock(ctx context.Context, t *table, rows []image) error {
	wanted := map[string]bool{}
	for _, row := range rows {
		for _, key := range t.lockKeys(row) {
			if !s.locked[key] {
				wanted[key] = true
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	var keys, values []any
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		s.locked[key] = true
		keys, values = append(keys, key), append(values, key, s.gid)
	}
	if s.gid != "" {
		result, err := s.pool.ExecContext(ctx, "INSERT IGNORE INTO global_locks (lock_key, gid) VALUES "+sqldb.Tuples(len(keys), 2), values...)
		if err != nil {
			return err
		}
		if taken, err := result.RowsAffected(); err != nil || taken == int64(len(keys)) {
			return err
		}
	}
	locked := &LockedError{Table: t.name}
	others := "SELECT lock_key, gid FROM global_locks WHERE lock_key IN " + sqldb.Tuples(1, len(keys)) + " AND gid <> ? LIMIT 1"
	err := s.pool.QueryRowContext(ctx, others, append(keys, s.gid)...).Scan(&locked.Key, &locked.Holder)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return locked
}
