package sqldb

import (
	"errors"
	"slices"

	driver "github.com/go-sql-driver/mysql"
)

// IsDuplicate reports whether a unique index stopped the statement.
func IsDuplicate(err error) bool { return hasNumber(err, 1062) }

// IsCheckViolation reports whether a CHECK constraint stopped the statement. MySQL and MariaDB number it differently.
func IsCheckViolation(err error) bool { return hasNumber(err, 3819, 4025) }

// IsLockTrouble reports a lock wait timeout, a deadlock or a lock that NOWAIT did not get: a passing fault, never a refusal.
func IsLockTrouble(err error) bool { return hasNumber(err, 1205, 1213, 3572) }

// IsAboutValues reports whether the server refused a statement for a value in it: one that is
// too long, out of range or against a constraint. The same statement may pass without that value.
func IsAboutValues(err error) bool {
	found, ok := errors.AsType[*driver.MySQLError](err)
	return ok && (string(found.SQLState[:2]) == "22" || string(found.SQLState[:2]) == "23" || IsCheckViolation(err))
}

func hasNumber(err error, numbers ...uint16) bool {
	found, ok := errors.AsType[*driver.MySQLError](err)
	return ok && slices.Contains(numbers, found.Number)
}
