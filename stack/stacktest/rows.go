package stacktest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"
)

// RowsRead counts the rows and index entries that the server goes through for work. db must keep to one connection.
func RowsRead(tb testing.TB, db *gorm.DB, work func() error) int {
	tb.Helper()
	count := func() (sum int) {
		var counters []struct{ Value int }
		require.NoError(tb, db.Raw("SHOW SESSION STATUS WHERE Variable_name LIKE 'Handler_read%' OR Variable_name = 'Handler_icp_attempts'").Scan(&counters).Error)
		for _, counter := range counters {
			sum += counter.Value
		}
		return sum
	}
	before := count()
	require.NoError(tb, work())
	return count() - before
}
