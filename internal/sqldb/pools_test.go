package sqldb_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/crowd"
	"seckill/internal/sqldb"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestTheCrowdCannotTakeTheConnectionsOfOtherWork(t *testing.T) {
	db, err := sqldb.Open(stacktest.Database(t), nil)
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
