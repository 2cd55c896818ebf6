package barrier_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
)

var families = []string{
	"CREATE TABLE parents (id INT PRIMARY KEY, name VARCHAR(9) UNIQUE)", "INSERT INTO parents VALUES (1, 'José'), (2, NULL)",
	"CREATE TABLE kids (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE)",
	"CREATE TABLE teams (id INT PRIMARY KEY)", "INSERT INTO teams VALUES (1)",
	"CREATE TABLE players (id INT PRIMARY KEY, team INT, FOREIGN KEY (team) REFERENCES teams (id))", "INSERT INTO players VALUES (1, 1)",
}

func insert(table string, row map[string]any) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return tx.Table(table).Create(row).Error }
}

func remove(table string, id int) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return tx.Table(table).Where("id = ?", id).Delete(nil).Error }
}

func TestATMakesWhateverCouldSpoilARollbackWaitForIt(t *testing.T) {
	s := newService(t, append(families,
		"CREATE TABLE names (id INT PRIMARY KEY, name VARCHAR(9) UNIQUE)", "INSERT INTO names VALUES (1, 'José')",
		"CREATE TABLE derived (id INT PRIMARY KEY, n INT, half INT AS (n DIV 2) STORED UNIQUE)", "INSERT INTO derived (id, n) VALUES (1, 4)",
		"CREATE TABLE prefixed (id INT PRIMARY KEY, name TEXT, UNIQUE (name(2)))", "INSERT INTO prefixed VALUES (1, 'abc')")...)
	const tables = "counters, parents, kids, teams, players, names, derived, prefixed"
	before := s.checksum(tables)
	type row = map[string]any
	locking := func(tx *gorm.DB, id int) *gorm.DB {
		return tx.Model(&counter{}).Clauses(clause.Locking{Strength: "UPDATE"}).Select("n").Where("id = ?", id)
	}
	var cases sync.WaitGroup
	for name, works := range map[string][2]func(*gorm.DB) error{
		"a child of a new row":         {insert("parents", row{"id": 3}), insert("kids", row{"id": 1, "parent": 3})},
		"the parent of a deleted row":  {remove("players", 1), remove("teams", 1)},
		"a name without its accent":    {remove("names", 1), insert("names", row{"id": 2, "name": "jose "})},
		"an equal generated value":     {remove("derived", 1), insert("derived", row{"id": 2, "n": 5})},
		"an equal prefix":              {remove("prefixed", 1), insert("prefixed", row{"id": 2, "name": "abd"})},
		"a locking read through Scan":  {add(1, 1), func(tx *gorm.DB) error { return locking(tx, 1).Scan(new(int)).Error }},
		"a locking read through a Row": {add(2, 1), func(tx *gorm.DB) error { return locking(tx, 2).Row().Scan(new(int)) }},
	} {
		require.NoError(t, s.try(name, works[0]), name)
		cases.Go(func() {
			assert.ErrorIs(t, s.try("after "+name, works[1]), barrier.ErrLocked, name)
			assert.NoError(t, s.cancel(name), name)
		})
	}
	for _, id := range []int{8, 9} { // children of one parent do not wait for each other
		gid := string(rune('a' + id))
		require.NoError(t, s.try(gid, insert("kids", row{"id": id, "parent": 2})))
		cases.Go(func() { assert.NoError(t, s.cancel(gid)) })
	}
	cases.Wait()
	assert.Equal(t, before, s.checksum(tables))
	assert.Empty(t, s.leftovers())
}

func TestATNeitherDeletesAnOutsideChildNorHidesWhyItCannotRestoreARow(t *testing.T) {
	s := newService(t, families...)
	require.NoError(t, s.try("inserts", insert("parents", map[string]any{"id": 3})))
	require.NoError(t, s.try("deletes", remove("players", 1)))
	s.outside.Change("INSERT INTO kids VALUES (1, 3)")
	s.outside.Change("DELETE FROM teams")
	assert.EqualError(t, s.cancel("inserts"), `dirty row {"id":"3"} of parents: the transaction inserted it, and a row of kids now refers to it`)
	assert.Equal(t, []string{"1"}, s.outside.Column("SELECT id FROM kids"))
	assert.ErrorIs(t, s.cancel("deletes"), barrier.ErrDirtyRow)
}

func TestATTakesTheUpsertsOfSaveOnATableWithAUniqueColumn(t *testing.T) {
	type parent struct {
		ID   int
		Name string
	}
	s := newService(t, families...)
	before := s.checksum("parents")
	require.NoError(t, s.try("g", func(tx *gorm.DB) error {
		return errors.Join(tx.Save(&parent{1, "José"}).Error, tx.Save(&parent{3, "new"}).Error, tx.Raw("-- A read.\nSELECT 1").Scan(new(int)).Error)
	}))
	require.Len(t, s.outside.Column("SELECT id FROM parents"), 3)
	require.NoError(t, s.cancel("g"))
	for _, id := range []int{2, 4} { // an old row and a new one, which both meet the first by its name
		assert.ErrorIs(t, s.try("vague", func(tx *gorm.DB) error {
			return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&parent{id, "José"}).Error
		}), barrier.ErrCannotUndo)
	}
	assert.Equal(t, before, s.checksum("parents"))
}

func TestASessionWithPreparedStatementsCannotWriteOutsideItsBranch(t *testing.T) {
	s := newService(t)
	prepared := func(tx *gorm.DB) error { return add(1, 1)(tx.Session(&gorm.Session{PrepareStmt: true})) }
	for _, want := range []string{"10", "11"} {
		assert.ErrorIs(t, s.try("at", prepared), barrier.ErrCannotUndo)
		assert.Error(t, s.send(barrier.XA, "xa", "01", barrierapi.Action, prepared))
		assert.Equal(t, []string{want, "20"}, s.counters())
		require.NoError(t, prepared(s.db)) // from now on GORM has the statement in its cache
	}
}
