package undolog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/internal/sqldb"
)

const maxShownBytes = 80

// ErrDirtyRow means that a writer outside any global transaction has changed a row since it was logged.
var ErrDirtyRow = errors.New("dirty row")

// RestoreSession sets up a connection for Restore. An image is written back as it is, even with
// an id of 0 or a zero date, and its timestamps are in UTC.
const RestoreSession = "time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'"

// Forget deletes a gid's log and frees its locks. That is all there is to a commit.
func (*Log) Forget(tx *gorm.DB, gid string) error {
	if err := sqldb.DeleteBy(tx, "undo_log", "by_gid", "gid = ?", gid); err != nil {
		return err
	}
	return sqldb.DeleteBy(tx, "global_locks", "by_gid", "gid = ?", gid)
}

// Restore puts back every row that a gid has changed, newest change first, and then forgets the gid.
func (l *Log) Restore(tx *gorm.DB, gid string) error {
	var entries []struct {
		TableName               string
		BeforeImage, AfterImage []byte
	}
	if err := tx.Table("undo_log").Where("gid = ?", gid).Order("id DESC").Find(&entries).Error; err != nil {
		return err
	}
	ctx, pool := tx.Statement.Context, tx.Statement.ConnPool
	for _, entry := range entries {
		t, err := l.table(ctx, pool, entry.TableName)
		before, beforeErr := decode(entry.BeforeImage)
		after, afterErr := decode(entry.AfterImage)
		if err = cmp.Or(err, beforeErr, afterErr); err == nil {
			err = t.restore(ctx, pool, before, after)
		}
		if err != nil {
			return err
		}
	}
	return l.Forget(tx, gid)
}

func decode(stored []byte) (row image, err error) {
	if stored != nil {
		err = jsonx.Unmarshal(stored, &row)
	}
	return row, err
}

func (t *table) restore(ctx context.Context, pool gorm.ConnPool, before, after image) error {
	known := after
	if known == nil {
		known = before
	}
	where := " WHERE " + t.identity(known)
	found, err := t.read(ctx, pool, where)
	if err != nil {
		return err
	}
	var now image
	if len(found) > 0 {
		now = found[0].image
	}
	difference := differ(after, now)
	if difference == "" && before == nil {
		difference, err = t.findChild(ctx, pool, after)
	}
	if err != nil {
		return err
	}
	if difference != "" {
		return t.errDirty(known, difference)
	}
	// Every column is set, so that ON UPDATE CURRENT_TIMESTAMP has none left to change.
	statement := "UPDATE " + quote(t.name) + " SET " + pairs(t.columns, before, ", ") + where
	if before == nil {
		statement = "DELETE FROM " + quote(t.name) + where
	} else if after == nil {
		statement = "INSERT INTO " + quote(t.name) + " SET " + pairs(t.columns, before, ", ")
	}
	if _, err = pool.ExecContext(ctx, statement); sqldb.IsAboutValues(err) { // another writer has taken a unique value, or deleted a parent
		return t.errDirty(known, err.Error())
	}
	return err
}

func (t *table) errDirty(row image, difference string) error {
	key := maps.Clone(row)
	maps.DeleteFunc(key, func(name string, _ *string) bool {
		return !slices.ContainsFunc(t.key, func(c column) bool { return c.name == name })
	})
	return fmt.Errorf("%w %s of %s: %s", ErrDirtyRow, key.encode(), t.name, difference)
}

// findChild says which table has a row that refers to an inserted one, or returns "". Deleting the parent could cascade to it.
func (t *table) findChild(ctx context.Context, pool gorm.ConnPool, parent image) (string, error) {
	for _, r := range t.children {
		var conditions []string
		for from, to := range r.columns {
			conditions = append(conditions, fmt.Sprintf("%s = (SELECT %s FROM %s WHERE %s)", quote(from), quote(to), quote(t.name), t.identity(parent)))
		}
		if r.child == t.name {
			conditions = append(conditions, "NOT "+t.identity(parent))
		}
		var referred bool
		query := "SELECT EXISTS (SELECT 1 FROM " + quote(r.child) + " WHERE " + strings.Join(conditions, " AND ") + ")"
		if err := pool.QueryRowContext(ctx, query).Scan(&referred); err != nil || referred {
			return "the transaction inserted it, and a row of " + r.child + " now refers to it", err
		}
	}
	return "", nil
}

// differ says how a row differs from what the transaction left, or returns "". A column that only one of them has does not count.
func differ(left, now image) string {
	switch {
	case left == nil && now != nil:
		return "the row was deleted, and is there again"
	case left != nil && now == nil:
		return "the row is gone"
	}
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(left)) {
		if cell, found := now[name]; found && !sameCell(cell, left[name]) {
			differences = append(differences, fmt.Sprintf("%s is %s, and the transaction left %s", name, show(cell), show(left[name])))
		}
	}
	return strings.Join(differences, "; ")
}

func show(cell *string) string {
	if cell == nil {
		return "NULL"
	}
	return fmt.Sprintf("%.*q", maxShownBytes, *cell)
}
