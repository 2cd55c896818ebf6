// Package books gives a test direct ways into the databases, and the checker's verdict on them.
package books

import (
	"database/sql"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"seckill/internal/sqldb"
	"seckill/lab/checker"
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
func (d Database) Column(query string, args ...any) (values []string) {
	t := d.tb
	t.Helper()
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
func (b Books) Agree(sale string, orders int) (ids []string) {
	tb := b.Stock.tb
	tb.Helper()
	databases := b.Databases()
	require.EventuallyWithT(tb, func(c *assert.CollectT) {
		live, err := databases.ReadLive(tb.Context(), sale)
		require.NoError(c, err)
		require.Contains(c, live.Sales, sale)
		require.Equal(c, orders, len(live.Orders), "live orders") //nolint:testifylint // Len would print them all
		require.Empty(c, append(live.Bounds(), live.Pairs()...))
		ids = slices.Collect(maps.Keys(live.Orders))
	}, Patience, Poll)
	return ids
}

// Databases gives the independent checker its way in.
func (b Books) Databases() checker.Databases {
	return checker.Databases{Stock: b.Stock.gorm(), Orders: b.Orders.gorm()}
}

func (d Database) gorm() *gorm.DB {
	db, err := gorm.Open(mysql.New(mysql.Config{Conn: d.DB, SkipInitializeWithVersion: true}), &gorm.Config{Logger: logger.Discard, DisableAutomaticPing: true})
	require.NoError(d.tb, err)
	return db
}
