// Package books lets a test check the promises by its own SQL, with no help from the product's audit.
package books

import (
	"database/sql"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // the driver
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/sqldb"
)

// Patience is long, because it is only ever waited out by a test that fails.
const Patience = 90 * time.Second

// Poll is how often a test looks at a condition.
const Poll = 25 * time.Millisecond

// Database is one of the system's databases.
type Database struct {
	*sql.DB
	tb testing.TB
}

// Connect opens dsn until the test ends.
func Connect(tb testing.TB, dsn string) Database {
	tb.Helper()
	db, err := sql.Open("mysql", dsn)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = db.Close() })
	return Database{DB: db, tb: tb}
}

// Change runs a statement that must succeed. One that scans a table can deadlock with the running stack, and is then repeated.
func (d Database) Change(statement string, args ...any) {
	d.tb.Helper()
	require.NoError(d.tb, sqldb.RetryLocks(func() error {
		_, err := d.Exec(statement, args...)
		return err
	}))
}

// Column returns the one column of a query.
func (d Database) Column(query string, args ...any) []string {
	d.tb.Helper()
	return d.column(d.tb, query, args...)
}

func (d Database) column(t require.TestingT, query string, args ...any) (values []string) {
	rows, err := d.Query(query, args...)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		require.NoError(t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(t, rows.Err())
	return values
}

// Books is the stock database and the order database.
type Books struct{ Stock, Orders Database }

// Open connects to both.
func Open(tb testing.TB, stockDSN, orderDSN string) Books {
	tb.Helper()
	return Books{Stock: Connect(tb, stockDSN), Orders: Connect(tb, orderDSN)}
}

// Agree waits until a sale has exactly that many live orders, each with its hold and within the limit,
// and its counter matches. It returns the orders' ids.
func (b Books) Agree(sale string, orders int) []string {
	tb := b.Stock.tb
	tb.Helper()
	const liveOrders = " FROM orders WHERE sale_id = ? AND status IN ('pending', 'unpaid', 'paid')"
	const liveHolds = " FROM holds WHERE sale_id = ? AND state IN ('frozen', 'held', 'sold')"
	require.EventuallyWithT(tb, func(c *assert.CollectT) {
		ordered := b.Orders.column(c, "SELECT CONCAT_WS(' ', id, buyer, quantity, IF(status = 'pending', 'unseen', gid))"+liveOrders+" ORDER BY id", sale)
		require.Equal(c, orders, len(ordered), "live orders") //nolint:testifylint // Len would print them all
		held := b.Stock.column(c, "SELECT CONCAT_WS(' ', id, buyer, quantity, IF(state = 'frozen', 'frozen', gid))"+liveHolds+" ORDER BY id", sale)
		require.Equal(c, ordered, held, "orders and holds")
		gap := b.Stock.column(c, "SELECT total - available - (SELECT COALESCE(SUM(quantity), 0)"+liveHolds+") FROM sales WHERE id = ? AND available >= 0", sale, sale)
		require.Equal(c, []string{"0"}, gap, "units that are neither available nor held")
	}, Patience, Poll)
	limit := b.Stock.Column("SELECT per_buyer_limit FROM sales WHERE id = ?", sale)[0]
	require.Empty(tb, b.Orders.Column("SELECT buyer"+liveOrders+" GROUP BY buyer HAVING SUM(quantity) > ?", sale, limit), "buyers past the limit")
	return b.Orders.Column("SELECT id"+liveOrders, sale)
}
