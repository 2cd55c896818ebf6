package undolog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	_ "embed"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"
)

var (
	//go:embed sql/unique_keys.sql
	uniqueKeysSQL string
	//go:embed sql/foreign_keys.sql
	foreignKeysSQL string
)

// lockName says how to name a global lock from a row. A row is locked by each of its unique keys: a value that an
// undecided transaction has freed must stay free, or its rollback could not put the row back. A foreign key
// gives the name of the parent row's lock.
type lockName struct {
	table   string
	foreign bool
	// values has, by the name of each column in that table's key, the SQL that reads its value from the row.
	values map[string]string
}

// expression is NULL if any of the values is, since NULLs never collide.
func (n lockName) expression() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(n.values)) {
		parts = append(parts, fmt.Sprintf("'%x:', HEX(%s)", name, n.values[name]))
	}
	return "CONCAT(" + strings.Join(parts, ", ',', ") + ")"
}

// key is the lock's row in global_locks, given what expression has read.
func (n lockName) key(value []byte) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%s", n.table, value))
	return hex.EncodeToString(sum[:16])
}

// comparable is the SQL for bytes that are equal whenever an index takes two values of the column for equal.
// length is that of the index's prefix, or 0.
func (c column) comparable(length int) string {
	value := quote(c.name)
	if length > 0 {
		value = fmt.Sprintf("LEFT(%s, %d)", value, length)
	}
	switch {
	case c.charset != "": // most collations ignore case, accents and trailing spaces
		return "WEIGHT_STRING(RTRIM(" + value + "))"
	case length > 0:
		return value
	}
	return c.exact()
}

// reference is a foreign key of another table, or of the same one. columns has the parent's column for each of its own.
type reference struct {
	child, parent string
	columns       map[string]string
}

// readUniqueKeys needs all the table's columns, the generated ones too, by their names in lower case.
func (t *table) readUniqueKeys(ctx context.Context, pool gorm.ConnPool, all map[string]column) error {
	indexes := map[string]map[string]string{}
	err := eachRow(ctx, pool, uniqueKeysSQL, []any{t.name}, func(rows *sql.Rows) error {
		var index, name string
		var length int
		err := rows.Scan(&index, &name, &length)
		c, isColumn := all[strings.ToLower(name)] // MySQL can also index an expression
		if indexes[index] == nil {
			indexes[index] = map[string]string{}
		}
		if indexes[index][strings.ToLower(name)] = "NULL"; isColumn {
			indexes[index][strings.ToLower(name)] = c.comparable(length)
		}
		if index != "PRIMARY" {
			t.unique = append(t.unique, c)
		}
		return err
	})
	for _, values := range indexes {
		t.locks = append(t.locks, lockName{table: t.name, values: values})
	}
	t.key = slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return indexes["PRIMARY"][strings.ToLower(c.name)] == "" })
	if err == nil && (len(t.key) == 0 || len(t.key) != len(indexes["PRIMARY"])) {
		return cannotUndo("%s is not a table with a primary key", t.name)
	}
	return err
}

func (t *table) readForeignKeys(ctx context.Context, pool gorm.ConnPool, all map[string]column) error {
	references := map[[2]string]reference{}
	err := eachRow(ctx, pool, foreignKeysSQL, []any{t.name}, func(rows *sql.Rows) error {
		var name, child, from, parent, to string
		err := rows.Scan(&name, &child, &from, &parent, &to)
		id := [2]string{child, name}
		if _, found := references[id]; !found {
			references[id] = reference{child: child, parent: parent, columns: map[string]string{}}
		}
		references[id].columns[strings.ToLower(from)] = strings.ToLower(to)
		return err
	})
	for _, r := range references {
		if r.parent == t.name {
			t.children = append(t.children, r)
		}
		if r.child == t.name {
			name := lockName{table: r.parent, foreign: true, values: map[string]string{}}
			for from, to := range r.columns {
				name.values[to] = all[from].comparable(0)
			}
			t.locks = append(t.locks, name)
		}
	}
	return err
}
