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

// DeleteBy deletes a table's rows by way of one index, which GORM cannot name. Left to
// itself, MySQL may scan the table, and then waits for the locks on rows that it would not delete.
func DeleteBy(tx *gorm.DB, table, index, condition string, args ...any) error {
	return tx.Exec("DELETE "+table+" FROM "+table+" FORCE INDEX ("+index+") WHERE "+condition, args...).Error
}
