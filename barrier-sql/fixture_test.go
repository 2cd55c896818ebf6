package barrier_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/sqldb"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// fixture is a branch that writes down each step that takes effect.
type fixture struct {
	*barrier.Barrier
	branch   barrier.Branch
	db       books.Database
	t        *testing.T
	mode     batch.Mode
	do, undo string
}

func eachMode(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	t.Parallel()
	for _, f := range []*fixture{{mode: batch.Saga, do: "action", undo: "compensate"}, {mode: batch.TCC, do: "try", undo: "cancel"}} {
		t.Run(string(f.mode), func(t *testing.T) {
			dsn := stacktest.Database(t)
			db, err := sqldb.Open(dsn, nil)
			require.NoError(t, err)
			defer sqldb.Close(db)
			f.Barrier, err = barrier.Open(t.Context(), db, dsn)
			require.NoError(t, err)
			defer f.Close()
			f.t, f.db, f.branch = t, books.Connect(t, dsn), barrier.Branch{Do: writeDown, Confirm: writeDown, Undo: writeDown}
			f.db.Change("CREATE TABLE effects (seq SERIAL, gid VARBINARY(128), op VARCHAR(16))")
			test(t, f)
		})
	}
}

func writeDown(tx *gorm.DB, call barrier.Call) error {
	return tx.Exec("INSERT INTO effects (gid, op) VALUES (?, ?)", call.GID, call.Op).Error
}

func (f *fixture) call(gid, op string) barrier.Call {
	return barrier.Call{GID: gid, Mode: f.mode, BranchID: "01", Op: op}
}

func (f *fixture) deliver(gid, op string) error {
	_, err := f.Run(f.t.Context(), f.branch, f.call(gid, op))
	return err
}

// act delivers the action to a branch that writes and then ends as verdict says.
func (f *fixture) act(gid string, verdict func() error) error {
	_, err := f.Run(f.t.Context(), barrier.Branch{Do: func(tx *gorm.DB, call barrier.Call) error {
		if err := writeDown(tx, call); err != nil {
			return err
		}
		return verdict()
	}}, f.call(gid, f.do))
	return err
}

func (f *fixture) effects(gid string) []string {
	return f.db.Column("SELECT op FROM effects WHERE gid = ? ORDER BY seq", gid)
}
