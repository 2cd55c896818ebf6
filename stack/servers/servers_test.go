package servers_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"seckill/seckill-api/redisconn"
	"seckill/stack/servers"
)

func TestPrivateServers(t *testing.T) {
	ctx := t.Context()
	t.Setenv("TMPDIR", t.TempDir())
	anotherServersTable := filepath.Join(os.TempDir(), "#sql-temptable-1-1-1.MAI")
	require.NoError(t, os.WriteFile(anotherServersTable, nil, 0o600))
	pair, err := servers.Start(ctx, servers.Options{Dir: filepath.Join(t.TempDir(), "a folder 数据", strings.Repeat("long", 30)), Small: true})
	require.NoError(t, err)
	defer pair.Kill()
	dsn, err := pair.MySQL.Admin.CreateDatabase(ctx, "shop", "secret")
	require.NoError(t, err)
	db := open(t, dsn)
	cache, err := redisconn.Open(pair.Redis.URL)
	require.NoError(t, err)
	defer cache.Close()

	t.Run("refuse callers without a password", func(t *testing.T) {
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		for _, user := range []string{"", "root", "admin", "shop", "mysql"} {
			require.ErrorContains(t, open(t, user+"@tcp("+config.Addr+")/").PingContext(ctx), "Access denied", user)
		}
		_, address, _ := strings.Cut(pair.Redis.URL, "@")
		stranger, err := redisconn.Open("redis://" + address)
		require.NoError(t, err)
		defer stranger.Close()
		require.ErrorContains(t, stranger.Ping(ctx).Err(), "NOAUTH")
	})

	t.Run("leave another server's temporary tables alone", func(t *testing.T) {
		require.FileExists(t, anotherServersTable)
	})

	t.Run("keep a user to its own database", func(t *testing.T) {
		_, err := pair.MySQL.Admin.CreateDatabase(ctx, "other", "secret")
		require.NoError(t, err)
		_, err = db.ExecContext(ctx, "CREATE TABLE other.t (n INT)")
		require.ErrorContains(t, err, "denied")
	})

	t.Run("come back with their data after they die", func(t *testing.T) {
		_, err := db.ExecContext(ctx, "CREATE TABLE t (n INT) SELECT 7 AS n")
		require.NoError(t, err)
		require.NoError(t, cache.Set(ctx, "n", 7, 0).Err())
		mysqlPID, redisPID := pair.MySQL.PID(), pair.Redis.PID()
		require.Positive(t, min(mysqlPID, redisPID))
		require.NoError(t, syscall.Kill(mysqlPID, syscall.SIGKILL))
		require.NoError(t, syscall.Kill(redisPID, syscall.SIGKILL))
		require.Eventually(t, func() bool {
			var n int
			return pair.MySQL.PID() != mysqlPID && pair.Redis.PID() != redisPID &&
				db.QueryRowContext(ctx, "SELECT n FROM t").Scan(&n) == nil && n == 7 && cache.Get(ctx, "n").Val() == "7"
		}, time.Minute, 50*time.Millisecond)
	})

	t.Run("stop cleanly", func(t *testing.T) {
		require.NoError(t, pair.Stop())
		require.Error(t, db.PingContext(ctx))
	})
}

func open(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
