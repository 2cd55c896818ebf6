package sqldb_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/sqldb"
	"seckill/stack/stacktest"
)

func TestAMigrationMayTakeLongerThanAnyOtherStatement(t *testing.T) {
	db, err := sqldb.OpenWithTimeout(stacktest.Database(t), 2*time.Second)
	require.NoError(t, err)
	defer sqldb.Close(db)
	const slow = "DO SLEEP(2.5);"
	require.NoError(t, sqldb.Migrate(t.Context(), db, fstest.MapFS{"migrations/1_slow.sql": {Data: []byte("-- +goose Up\n" + slow)}}, "migrations"))
	require.Error(t, db.WithContext(t.Context()).Exec(slow).Error)
}
