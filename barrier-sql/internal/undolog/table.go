package undolog

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
)

// A table's definition is read again after this long, to follow a migration.
const definitionLifetime = 5 * time.Second

var (
	//go:embed sql/columns.sql
	columnsSQL string
	//go:embed sql/side_effects.sql
	sideEffectsSQL string
)

// table is what the database says about a table. The GORM model would not do: it may leave columns out.
type table struct {
	name    string
	columns []column // without the generated ones
	key     []column
	// unique has the columns of the unique indexes other than the primary key.
	unique []column
	locks  []lockName
	// children has the foreign keys that refer to the table.
	children []reference
	effects  []sideEffect
	readAt   time.Time
}

type column struct {
	name, dataType, charset string
	autoIncrement           bool
}

// sideEffect is a reason why a kind of statement on a table cannot be undone from images of its rows.
type sideEffect struct{ verb, column, cause string }

func (l *Log) table(ctx context.Context, pool gorm.ConnPool, name string) (*table, error) {
	if cached, found := l.tables.Load(name); found && time.Since(cached.(*table).readAt) < definitionLifetime {
		return cached.(*table), nil
	}
	t, err := readTable(ctx, pool, name)
	if err == nil {
		l.tables.Store(name, t)
	}
	return t, err
}

func readTable(ctx context.Context, pool gorm.ConnPool, name string) (*table, error) {
	t := &table{name: name, readAt: time.Now()}
	all := map[string]column{}
	err := eachRow(ctx, pool, columnsSQL, []any{name}, func(rows *sql.Rows) error {
		var c column
		var generated bool
		err := rows.Scan(&c.name, &c.dataType, &c.charset, &c.autoIncrement, &generated)
		if all[strings.ToLower(c.name)] = c; !generated {
			t.columns = append(t.columns, c)
		}
		return err
	})
	if err = cmp.Or(err, t.readUniqueKeys(ctx, pool, all), t.readForeignKeys(ctx, pool, all)); err != nil {
		return nil, err
	}
	return t, eachRow(ctx, pool, sideEffectsSQL, []any{name, name, name, name}, func(rows *sql.Rows) error {
		var effect sideEffect
		err := rows.Scan(&effect.verb, &effect.column, &effect.cause)
		t.effects = append(t.effects, effect)
		return err
	})
}

// allows checks a statement, and the statement that would undo it. assigned has the columns that it sets.
func (t *table) allows(verb string, assigned []string) error {
	undo := map[string]string{"INSERT": "DELETE", "UPDATE": "UPDATE", "DELETE": "INSERT"}[verb]
	sets := func(name string) bool {
		return slices.ContainsFunc(assigned, func(other string) bool { return strings.EqualFold(name, other) })
	}
	for _, effect := range t.effects {
		byUndo := effect.verb == undo && strings.Contains(effect.cause, "trigger")
		if (effect.verb == "ANY" || effect.verb == verb || byUndo) && (effect.column == "" || sets(effect.column)) {
			return cannotUndo("%s %s", t.name, effect.cause)
		}
	}
	return nil
}

func eachRow(ctx context.Context, pool gorm.ConnPool, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := pool.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return fmt.Errorf("read a row: %w", err)
		}
	}
	return rows.Err()
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
