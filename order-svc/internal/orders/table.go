package orders

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

// table names the columns that are written once, and those that a change can alter.
type table struct {
	name            string
	fixed, changing []string
}

// row gives its values in the order of its table's columns.
type row interface {
	fixed() []any
	changing() []any
	asStored() *stored
}

// stored is a row as the database has it. A row that is new has no seq.
type stored struct {
	seq    int64
	values []any
}

func (s *stored) asStored() *stored { return s }

// watch notes a row's values, so that save can tell what has changed.
func watch(r row) { r.asStored().values = r.changing() }

// save inserts the new rows with one statement, and updates the changed ones with another.
func (t table) save(tx *gorm.DB, rows []row) error {
	var added []any
	var changed []stored
	differs := make([]bool, len(t.changing))
	for _, r := range rows {
		before, after := r.asStored(), r.changing()
		if before.seq == 0 {
			added = append(append(added, r.fixed()...), after...)
		} else if !slices.Equal(before.values, after) {
			changed = append(changed, stored{before.seq, after})
			for i := range after {
				differs[i] = differs[i] || before.values[i] != after[i]
			}
		}
	}
	insert := sqldb.Insert{Table: t.name, Columns: slices.Concat(t.fixed, t.changing)}
	if err := insert.Exec(tx, added); err != nil || len(changed) == 0 {
		return err
	}
	seqs := sortedSeqs(changed)
	var assignments []string
	var args []any
	for i, column := range t.changing {
		if differs[i] {
			expression, values := valueByRow(changed, seqs, i)
			assignments, args = append(assignments, column+" = "+expression), append(args, values...)
		}
	}
	statement := "UPDATE " + t.name + " FORCE INDEX (PRIMARY) SET " + strings.Join(assignments, ", ") + " WHERE seq IN (" + seqs + ")"
	if _, err := sqldb.ExecBulk(tx, statement, args...); err != nil {
		return fmt.Errorf("update %s: %w", t.name, err)
	}
	return nil
}

// sortedSeqs sorts rows, and returns their seqs as a list for SQL.
func sortedSeqs(rows []stored) string {
	slices.SortFunc(rows, func(a, b stored) int { return cmp.Compare(a.seq, b.seq) })
	var list []byte
	for _, r := range rows {
		list = strconv.AppendInt(append(list, ','), r.seq, 10)
	}
	return string(list[1:])
}

// valueByRow returns an expression that gives each of the sorted rows its own value of a column.
// INTERVAL finds a row's number by binary search, and ELT picks the value with that number.
func valueByRow(rows []stored, seqs string, column int) (expression string, values []any) {
	first := rows[0].values[column]
	if !slices.ContainsFunc(rows, func(r stored) bool { return r.values[column] != first }) {
		return "?", []any{first}
	}
	for _, r := range rows {
		values = append(values, r.values[column])
	}
	return "ELT(INTERVAL(seq, " + seqs + ")" + strings.Repeat(", ?", len(rows)) + ")", values
}
