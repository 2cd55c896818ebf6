package sqldb_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/sqldb"
	"seckill/stack/stacktest"
)

func TestAnOptionalColumnIsLeftToItsDefaultOnlyIfNoRowHasAValue(t *testing.T) {
	db, err := sqldb.Open(stacktest.Database(t))
	require.NoError(t, err)
	defer sqldb.Close(db)
	tx := db.WithContext(t.Context())
	require.NoError(t, tx.Exec("CREATE TABLE things (id INT PRIMARY KEY, a CHAR(9) DEFAULT 'a', b CHAR(9) DEFAULT 'b', c CHAR(9) DEFAULT 'c')").Error)
	insert := sqldb.Insert{Table: "things", Columns: []string{"id", "a"}, Optional: []string{"b", "c"}}
	require.NoError(t, insert.Exec(tx, []any{1, "", "", "", 2, "", nil, []byte("'?")}))
	require.NoError(t, insert.Exec(tx, nil))

	var rows []string
	require.NoError(t, tx.Raw("SELECT CONCAT_WS('|', id, a, b, c) FROM things ORDER BY id").Scan(&rows).Error)
	require.Equal(t, []string{"1||b|", "2||b|'?"}, rows)
}
