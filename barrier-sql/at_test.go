package barrier_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/stack/stacktest"
)

func TestATRestoresAColumnThatUpdatesItself(t *testing.T) {
	s := newService(t, "ALTER TABLE counters ADD changed TIMESTAMP(6) NOT NULL DEFAULT '2020-02-03 04:05:06.789012' ON UPDATE CURRENT_TIMESTAMP(6)")
	const read = "SELECT CONCAT(n, ' ', UNIX_TIMESTAMP(changed)) FROM counters WHERE id = 1"
	before := s.outside.Column(read)
	require.NoError(t, s.try("g", add(1, 1)))
	require.NotContains(t, s.outside.Column(read)[0], ".789012")
	require.NoError(t, s.cancel("g"))
	assert.Equal(t, before, s.outside.Column(read))
}

func TestATRestoresARowThatSeveralBranchesAndStatementsChanged(t *testing.T) {
	s := newService(t)
	require.NoError(t, s.try("g", add(1, 1)))
	require.NoError(t, s.send(barrier.AT, "g", "02", barrierapi.Try, func(tx *gorm.DB) error {
		return errors.Join(add(1, 1)(tx), tx.Create(&counter{ID: 3, N: 30}).Error, add(3, 1)(tx), add(3, 1)(tx))
	}))
	require.Equal(t, []string{"12", "20", "32"}, s.counters())
	require.NoError(t, s.cancel("g"), "the earlier branch's cancel may come first")
	assert.Equal(t, []string{"10", "20"}, s.counters())
	assert.ErrorAs(t, s.send(barrier.AT, "g", "03", barrierapi.Try, add(1, 1)), new(barrierapi.Refusal))
	require.NoError(t, s.send(barrier.AT, "g", "02", barrierapi.Cancel, nil))
	assert.Empty(t, s.leftovers())
}

func TestATRestoresEveryTypeByteForByte(t *testing.T) {
	s := newService(t,
		`CREATE TABLE things (id BIGINT UNSIGNED, name VARCHAR(20), at DATETIME(6), stamp TIMESTAMP(6) NULL, price DECIMAL(30, 10), data BLOB, nothing INT,
			f FLOAT, d DOUBLE, bits BIT(10), doc JSON, latin VARCHAR(9) CHARACTER SET latin1, wide VARCHAR(9) CHARACTER SET utf16, size ENUM('2', '1'),
			tags SET('a', 'b'), span TIME(3), day DATE, year YEAR, spot POINT, twice INT AS (nothing * 2), PRIMARY KEY (id, name))`,
		`INSERT INTO things (id, name, at, stamp, price, data, f, d, bits, doc, latin, wide, size, tags, span, day, year, spot) VALUES
			(18446744073709551615, 'it''s ? é', '2021-11-07 01:30:00.000001', '2021-11-07 05:30:00.5', 12345678901234567890.0123456789, X'00FF275C',
			 1.2345678, 0.1e0 + 0.2e0, b'1000000001', '{"a": [1, "é"]}', 'é', 'é', '1', 'a,b', '-838:59:58.001', '1000-01-01', 1999, POINT(1.5, 2)),
			(18446744073709551614, '0x41', NULL, NULL, -0.5, '', -3.4e38, 5e-324, b'0', 'null', '', '0x', '2', '', '00:00', NULL, NULL, NULL)`)
	const all = `SELECT CONCAT_WS('|', id, HEX(name), at, UNIX_TIMESTAMP(stamp), price, HEX(data), nothing, f + 0e0, d, bits + 0, doc, HEX(latin), HEX(wide),
		size, tags, span, day, year, HEX(spot)) FROM things ORDER BY id`
	before := s.outside.Column(all)
	blank := map[string]any{"nothing": 1}
	for name := range strings.FieldsSeq("at stamp price data f d bits doc latin wide size tags span day year spot") {
		blank[name] = nil
	}
	for gid, work := range map[string]func(*gorm.DB) error{
		"update": func(tx *gorm.DB) error { return tx.Table("things").Where("id > 0").Updates(blank).Error },
		"delete": func(tx *gorm.DB) error { return tx.Table("things").Where("id > 0").Delete(nil).Error },
	} {
		require.NoError(t, s.try(gid, work), gid)
		require.NotEqual(t, before, s.outside.Column(all), gid)
		require.NoError(t, s.cancel(gid), gid)
		assert.Equal(t, before, s.outside.Column(all), gid)
	}
}

func TestATDoesNotOverwriteAnOutsideWriteAndSaysWhichRowIsDirty(t *testing.T) {
	s := newService(t)
	require.NoError(t, s.try("g", func(tx *gorm.DB) error { return errors.Join(add(1, -1)(tx), add(2, -1)(tx)) }))
	s.outside.Change("UPDATE counters SET n = 50 WHERE id = 1")

	request := httptest.NewRequest(http.MethodPost, "/?gid=g&trans_type=tcc&pattern=at&branch_id=01&op=cancel", strings.NewReader("null"))
	request.Header.Set(barrierapi.CredentialHeader, barrierapi.Sign(key, "g"))
	reply := httptest.NewRecorder()
	barrier.Handler(s.Guard, barrier.Branch[payload]{}).ServeHTTP(reply, request)
	assert.Equal(t, `500 dirty row {"id":"1"} of counters: n is "50", and the transaction left "9"`, fmt.Sprint(reply.Code, " ", reply.Body))
	assert.Equal(t, []string{"50", "19"}, s.counters())

	s.outside.Change("DELETE FROM barrier") // the transaction may be stuck for longer than these rows are kept
	s.outside.Change("UPDATE counters SET n = 9 WHERE id = 1")
	require.NoError(t, s.cancel("g"))
	assert.Equal(t, []string{"10", "20"}, s.counters())
}

func TestAWriterThatRespectsLocksWaitsForTheRollbackButNotForever(t *testing.T) {
	s := newService(t, "ALTER TABLE counters ADD UNIQUE (n)")
	require.NoError(t, s.try("g", add(1, 1)))
	started, done := make(chan struct{}, 100), make(chan error, 3)
	for _, work := range []func(*gorm.DB) error{
		add(1, 5),
		func(tx *gorm.DB) error {
			return tx.Clauses(clause.Locking{Strength: "UPDATE"}).First(&counter{}, 1).Error
		},
		func(tx *gorm.DB) error { return tx.Create(&counter{ID: 3, N: 10}).Error }, // the rollback needs this value
	} {
		go func() { done <- s.RespectLocks(t.Context(), work) }()
	}
	for range 3 {
		assert.ErrorIs(t, <-done, barrier.ErrLocked)
	}
	go func() {
		done <- s.RespectLocks(t.Context(), func(tx *gorm.DB) error { started <- struct{}{}; return add(1, 5)(tx) })
	}()
	<-started
	require.NoError(t, s.cancel("g"))
	require.NoError(t, <-done)
	assert.Equal(t, []string{"15", "20"}, s.counters())
}

func TestAStatementThatATCannotUndoIsRefusedAndChangesNothing(t *testing.T) {
	s := newService(t,
		"CREATE TABLE keyless (n INT)", "CREATE TABLE myisam (id INT PRIMARY KEY) ENGINE = MyISAM", "CREATE VIEW seen AS SELECT * FROM counters",
		"CREATE TABLE named (id SERIAL PRIMARY KEY, name CHAR(9) UNIQUE)", "INSERT INTO named VALUES (1, 'a')",
		"CREATE TABLE children (id INT PRIMARY KEY, name CHAR(9), FOREIGN KEY (name) REFERENCES named (name) ON DELETE CASCADE ON UPDATE CASCADE)",
		"CREATE TABLE watched (id INT PRIMARY KEY)", "CREATE TABLE many (id INT PRIMARY KEY)", "INSERT INTO many VALUES (0)")
	for power := range 10 {
		s.outside.Change("INSERT INTO many SELECT id + ? FROM many", 1<<power)
	}
	require.NoError(t, stacktest.Admin(t).Exec(t.Context(), fmt.Sprintf(
		"CREATE TRIGGER %[1]s.spread AFTER INSERT ON %[1]s.watched FOR EACH ROW UPDATE counters SET n = 0", s.outside.Column("SELECT DATABASE()")[0])))
	const tables = "counters, keyless, myisam, named, watched, many"
	before := s.checksum(tables)
	type row = map[string]any
	for name, statement := range map[string]func(*gorm.DB) *gorm.DB{
		"raw SQL":         func(tx *gorm.DB) *gorm.DB { return tx.Exec("UPDATE counters SET n = 0") },
		"raw SQL as read": func(tx *gorm.DB) *gorm.DB { return tx.Raw("/* SELECT */ DELETE FROM counters").Scan(&[]int{}) },
		"raw SQL as find": func(tx *gorm.DB) *gorm.DB { return tx.Raw("DELETE FROM counters").Find(&[]counter{}) },
		"a WITH":          func(tx *gorm.DB) *gorm.DB { return tx.Exec("WITH c AS (SELECT 1) UPDATE counters SET n = 0") },
		"DDL":             func(tx *gorm.DB) *gorm.DB { return tx.Exec("TRUNCATE counters") },
		"a commit":        func(tx *gorm.DB) *gorm.DB { return tx.Commit() },
		"a join": func(tx *gorm.DB) *gorm.DB {
			return tx.Table("counters JOIN named USING (id)").Where("n > 0").Update("n", 0)
		},
		"a new key":      func(tx *gorm.DB) *gorm.DB { return tx.Table("counters").Where("id = 1").Update("id", 7) },
		"a computed key": func(tx *gorm.DB) *gorm.DB { return tx.Table("named").Create(row{"id": gorm.Expr("3 + 4")}) },
		"some keys": func(tx *gorm.DB) *gorm.DB {
			return tx.Table("named").Create([]row{{"id": 5, "name": "b"}, {"name": "c"}})
		},
		"no key":          func(tx *gorm.DB) *gorm.DB { return tx.Table("keyless").Create(row{"n": 1}) },
		"MyISAM":          func(tx *gorm.DB) *gorm.DB { return tx.Table("myisam").Create(row{"id": 1}) },
		"a view":          func(tx *gorm.DB) *gorm.DB { return tx.Table("seen").Where("id = 1").Update("n", 0) },
		"a trigger":       func(tx *gorm.DB) *gorm.DB { return tx.Table("watched").Create(row{"id": 1}) },
		"delete cascades": func(tx *gorm.DB) *gorm.DB { return tx.Table("named").Where("id = 1").Delete(nil) },
		"update cascades": func(tx *gorm.DB) *gorm.DB { return tx.Table("named").Where("id = 1").Update("name", "z") },
		"too many rows":   func(tx *gorm.DB) *gorm.DB { return tx.Table("many").Where("id >= 0").Delete(nil) },
		"INSERT IGNORE": func(tx *gorm.DB) *gorm.DB {
			return tx.Clauses(clause.Insert{Modifier: "IGNORE"}).Create(&counter{ID: 1})
		},
		"a mixed upsert": func(tx *gorm.DB) *gorm.DB { return tx.Save([]counter{{ID: 1}, {ID: 9}}) },
		"a vague upsert": func(tx *gorm.DB) *gorm.DB {
			return tx.Table("named").Clauses(clause.OnConflict{DoUpdates: clause.Assignments(row{"id": 8})}).Create(row{"id": 2, "name": "a"})
		},
	} {
		err := s.try(name, func(tx *gorm.DB) error {
			require.NoError(t, add(2, 1)(tx))
			assert.ErrorIs(t, statement(tx).Error, barrier.ErrCannotUndo, name)
			return nil // work that ignores the error must not commit either
		})
		assert.ErrorIs(t, err, barrier.ErrCannotUndo, name)
		require.Equal(t, before, s.checksum(tables), name)
	}
	assert.Empty(t, s.leftovers())
}
