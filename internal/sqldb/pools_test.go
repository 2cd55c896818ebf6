package sqldb_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/crowd"
	"seckill/internal/sqldb"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestTheCrowdCannotTakeTheConnectionsOfOtherWork(t *testing.T) {
	db, err := sqldb.Open(stacktest.Database(t))
	require.NoError(t, err)
	defer sqldb.Close(db)
	marked := crowd.Mark(t.Context())
	for range 8 {
		tx := db.WithContext(marked).Begin()
		require.NoError(t, tx.Error)
		defer tx.Rollback()
	}

	impatient, cancel := context.WithTimeout(marked, 100*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, db.WithContext(impatient).Exec("DO 1").Error, context.DeadlineExceeded)
	assert.NoError(t, db.WithContext(t.Context()).Exec("DO 1").Error)
	pool, err := db.DB()
	require.NoError(t, err)
	assert.Equal(t, 32, pool.Stats().MaxOpenConnections, "the tests' server allows 2,000")
}

func TestAfterASwitchoverAProcessReadsWhatItHasWritten(t *testing.T) {
	group, err := servers.StartReplicatedMySQL(t.Context(), servers.Options{Dir: t.TempDir(), Small: true})
	require.NoError(t, err)
	defer group.Kill()
	dsn, err := group.Admin.CreateDatabase(t.Context(), "shop", "secret")
	require.NoError(t, err)
	db, err := sqldb.Open(dsn)
	require.NoError(t, err)
	defer sqldb.Close(db)
	serverOf := func(ctx context.Context) (id int) {
		require.NoError(t, db.WithContext(ctx).Raw("SELECT @@server_id").Scan(&id).Error)
		return id
	}

	reader := crowd.Mark(t.Context()) // Its pool never writes, so no refusal ends its connection.
	old := serverOf(reader)
	require.NoError(t, group.SwitchOver(t.Context()))
	require.NoError(t, db.WithContext(t.Context()).Exec("CREATE TABLE marks (id SERIAL)").Error)
	assert.NotEqual(t, old, serverOf(reader))
}
