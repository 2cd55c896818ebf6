package barrier_test

import (
	"context"
	"sync"
	"testing"

	driver "github.com/go-sql-driver/mysql"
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

// service takes part in XA and AT. It opens its database as GORM's own guide does, with a session that is not in UTC.
type service struct {
	*barrier.Guard
	t         *testing.T
	dsn       string
	db        *gorm.DB
	outside   books.Database
	decisions sync.Map // by gid
}

type counter struct{ ID, N int }

func newService(t *testing.T, statements ...string) *service {
	t.Helper()
	t.Parallel()
	s := openService(t, stacktest.Database(t))
	s.outside.Change("CREATE TABLE counters (id INT PRIMARY KEY, n INT NOT NULL)")
	s.outside.Change("INSERT INTO counters VALUES (1, 10), (2, 20)")
	for _, statement := range statements {
		s.outside.Change(statement)
	}
	return s
}

func openService(t *testing.T, dsn string) *service {
	t.Helper()
	config, err := driver.ParseDSN(dsn)
	require.NoError(t, err)
	s := &service{t: t, dsn: dsn, outside: books.Connect(t, dsn)}
	s.db, err = gorm.Open(mysql.Open(config.FormatDSN()+"?charset=utf8mb4&parseTime=True&loc=Asia%2FKolkata&time_zone=%27%2B05%3A30%27"), &gorm.Config{Logger: logger.Discard})
	require.NoError(t, err)
	s.Guard, err = barrier.New(t.Context(), s.db, key)
	require.NoError(t, err)
	stop, err := s.EnableGlobal(t.Context(), s)
	require.NoError(t, err)
	t.Cleanup(func() {
		stop()
		_ = sqldb.Close(s.db)
	})
	return s
}

func (s *service) Decision(_ context.Context, gid string) (barrierapi.Decision, error) {
	decision, _ := s.decisions.LoadOrStore(gid, barrierapi.Undecided)
	return decision.(barrierapi.Decision), nil
}

func (s *service) send(pattern barrierapi.Pattern, gid, branchID string, op barrierapi.Op, work func(*gorm.DB) error) error {
	branch := barrier.Branch[payload]{Do: func(tx *gorm.DB, _ barrier.Call[payload]) error { return work(tx) }}
	_, err := branch.Behind(s.Guard)(s.t.Context(), barrier.Call[payload]{Delivery: barrier.Delivery{GID: gid, Pattern: pattern, BranchID: branchID, Op: op}})
	return err
}

func (s *service) try(gid string, work func(*gorm.DB) error) error {
	return s.send(barrier.AT, gid, "01", barrierapi.Try, work)
}

func (s *service) cancel(gid string) error {
	return s.send(barrier.AT, gid, "01", barrierapi.Cancel, nil)
}

func add(id, n int) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return tx.Model(&counter{ID: id}).Update("n", gorm.Expr("n + ?", n)).Error }
}

func (s *service) counters() []string { return s.outside.Column("SELECT n FROM counters ORDER BY id") }

// checksum covers every stored byte of the tables' rows.
func (s *service) checksum(tables string) (sums []struct{ Table, Checksum string }) {
	require.NoError(s.t, s.db.Raw("CHECKSUM TABLE "+tables+" EXTENDED").Scan(&sums).Error)
	require.NotEmpty(s.t, sums[0].Checksum)
	return sums
}

func (s *service) leftovers() []string {
	return s.outside.Column("SELECT gid FROM undo_log UNION ALL SELECT gid FROM global_locks")
}
