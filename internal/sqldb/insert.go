package sqldb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// Insert is a statement that writes many rows.
type Insert struct {
	// Verb is INSERT if it is empty.
	Verb, Table string
	Columns     []string
	// An optional column that is nil or an empty text in every row is left to its default,
	// because parsing the values is a third of what an insert costs MySQL.
	Optional    []string
	OnDuplicate string
}

// Width is the number of values in a row.
func (i Insert) Width() int { return len(i.Columns) + len(i.Optional) }

// Exec writes rows whose values follow one another, each row's Columns and then its Optional ones. It overwrites values.
func (i Insert) Exec(tx *gorm.DB, values []any) error {
	if len(values) == 0 {
		return nil
	}
	width, columns, used := i.Width(), slices.Clone(i.Columns), make([]bool, i.Width())
	for at, value := range values {
		used[at%width] = used[at%width] || at%width < len(i.Columns) || value != nil && value != ""
	}
	for at, name := range i.Optional {
		if used[len(i.Columns)+at] {
			columns = append(columns, name)
		}
	}
	sent := values[:0]
	for at, value := range values {
		if used[at%width] {
			sent = append(sent, value)
		}
	}
	statement := fmt.Sprintf("%s INTO %s (%s) VALUES %s", cmp.Or(i.Verb, "INSERT"), i.Table, strings.Join(columns, ", "), Tuples(len(values)/width, len(columns)))
	if i.OnDuplicate != "" {
		statement += " ON DUPLICATE KEY UPDATE " + i.OnDuplicate
	}
	if _, err := ExecBulk(tx, statement, sent...); err != nil {
		return fmt.Errorf("write %s: %w", i.Table, err)
	}
	return nil
}
