package sqldb

import (
	"database/sql"
	"strings"

	"gorm.io/gorm"
)

// Tuples returns the placeholders for count rows of width columns: "(?,?),(?,?)".
func Tuples(count, width int) string {
	row := ",(" + strings.Repeat(",?", width)[1:] + ")"
	return strings.Repeat(row, count)[1:]
}

// ExecBulk runs a statement with thousands of arguments in tx. It skips GORM's statement
// builder, which would cost more for each row than MySQL does.
func ExecBulk(tx *gorm.DB, statement string, args ...any) (sql.Result, error) {
	return tx.Statement.ConnPool.ExecContext(tx.Statement.Context, statement, args...)
}
