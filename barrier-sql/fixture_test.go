package barrier_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/e2e/books"
	"seckill/internal/sqldb"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const key = "key"

type payload struct{ Note string }

// fixture is a branch that writes down each step that takes effect.
type fixture struct {
	guard    *barrier.Guard
	branch   barrier.Branch[payload]
	db       books.Database
	t        *testing.T
	mode     barrierapi.Pattern
	do, undo string
}

func eachMode(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	t.Parallel()
	for _, f := range []*fixture{{mode: barrier.Saga, do: "action", undo: "compensate"}, {mode: barrier.TCC, do: "try", undo: "cancel"}} {
		t.Run(string(f.mode), func(t *testing.T) {
			dsn := stacktest.Database(t)
			db, err := gorm.Open(mysql.Open(dsn), &gorm.Config{Logger: logger.Discard}) // an ordinary DSN, without parseTime
			require.NoError(t, err)
			defer sqldb.Close(db)
			f.guard, err = barrier.New(t.Context(), db, key, "previous")
			require.NoError(t, err)
			f.t, f.db, f.branch = t, books.Connect(t, dsn), barrier.Branch[payload]{Do: writeDown, Confirm: writeDown, Undo: writeDown}
			f.db.Change("CREATE TABLE effects (seq SERIAL, gid VARBINARY(128), op VARCHAR(16))")
			test(t, f)
		})
	}
}

func writeDown(tx *gorm.DB, call barrier.Call[payload]) error {
	return tx.Exec("INSERT INTO effects (gid, op) VALUES (?, ?)", call.GID, call.Op).Error
}

func (f *fixture) call(gid, op string) barrier.Call[payload] {
	return barrier.Call[payload]{Delivery: barrier.Delivery{GID: gid, Pattern: f.mode, BranchID: "01", Op: barrierapi.Op(op)}}
}

func (f *fixture) deliver(gid, op string) error {
	_, err := f.branch.Behind(f.guard)(f.t.Context(), f.call(gid, op))
	return err
}

// act delivers the action to a branch that writes and then ends as verdict says.
func (f *fixture) act(gid string, verdict func() error) error {
	_, err := barrier.Branch[payload]{Do: func(tx *gorm.DB, call barrier.Call[payload]) error {
		if err := writeDown(tx, call); err != nil {
			return err
		}
		return verdict()
	}}.Behind(f.guard)(f.t.Context(), f.call(gid, f.do))
	return err
}

func (f *fixture) effects(gid string) []string {
	return f.db.Column("SELECT op FROM effects WHERE gid = ? ORDER BY seq", gid)
}
