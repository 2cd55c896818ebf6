package undolog

import (
	"database/sql"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAValueSurvivesItsImageAndIsNeverSQL(f *testing.F) {
	for _, seed := range []string{"", "0x", "0x41", "'; DROP TABLE t --", "\xff\x00", "1--", "-1e-3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		row, err := decode(image{"c": cellOf(sql.Null[[]byte]{V: value, Valid: true})}.encode())
		require.NoError(t, err)
		require.Equal(t, "X'"+hex.EncodeToString(value)+"'", column{dataType: "blob"}.literal(row["c"]))
		require.Regexp(t, `^(X'[0-9a-f]*'|[0-9.e+-]+)$`, column{dataType: "int"}.literal(row["c"]))
	})
}

func FuzzRawSQLThatStartsWithAWriteIsRefused(f *testing.F) {
	f.Add(" t SET n = (SELECT 1)")
	f.Add("\nSELECT 1")
	f.Fuzz(func(t *testing.T, rest string) {
		for _, head := range []string{"UPDATE", "(delete", "/* SELECT */ INSERT", "SELECT 1; DELETE", "WITH c AS (SELECT 1) UPDATE "} {
			require.ErrorIs(t, new(recorder).admit(head+rest), ErrCannotUndo)
		}
	})
}
