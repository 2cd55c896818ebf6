package undolog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/sqldb"
)

// update and remove first lock the rows that the statement picks, and then send it for those rows
// alone. Sent as it was, it could also meet a row that has been committed since, or that RAND() picks.

func (s *statement) update(ctx context.Context, asked rendered) (rendered, error) {
	t, err := s.table(ctx, asked, "UPDATE", "SET ")
	if err != nil {
		return asked, err
	}
	assignments, _ := s.built.Clauses["SET"].Expression.(clause.Set)
	if err := t.allows("UPDATE", assignedBy(assignments)); err != nil {
		return asked, err
	}
	before, err := s.picked(ctx, t)
	s.finish = func() error {
		after, err := t.read(ctx, s.pool, "WHERE "+t.only(before))
		if err != nil {
			return err
		}
		return s.write(ctx, t, before, after, true)
	}
	return s.render(t.only(before), s.built.BuildClauses...), err
}

func (s *statement) remove(ctx context.Context, asked rendered) (rendered, error) {
	if strings.HasPrefix(asked.sql, "UPDATE ") { // a soft delete
		s.built.BuildClauses = s.built.DB.Callback().Update().Clauses
		return s.update(ctx, asked)
	}
	t, err := s.table(ctx, asked, "DELETE FROM", "WHERE ", "ORDER BY ", "LIMIT ", "RETURNING ")
	if err == nil {
		err = t.allows("DELETE", nil)
	}
	if err != nil {
		return asked, err
	}
	before, err := s.picked(ctx, t)
	s.finish = func() error { return s.write(ctx, t, before, nil, false) }
	return s.render(t.only(before), s.built.BuildClauses...), err
}

// query makes a locking read of one table wait for the global locks too, so that it sees only decided values.
func (s *statement) query(ctx context.Context, asked rendered) (rendered, error) {
	if err := s.admit(asked.sql); err != nil {
		return asked, err
	}
	if _, locking := s.built.Clauses["FOR"]; !locking {
		return asked, nil
	}
	if s.render("", "FROM", "GROUP BY").sql != "FROM "+quote(s.built.Table) {
		return asked, cannotUndo("a locking read must be of one table, without a join, an alias or a grouping")
	}
	t, err := s.log.table(ctx, s.pool, s.built.Table)
	if err == nil {
		_, err = s.picked(ctx, t)
	}
	return asked, err
}

// write logs the rows that differ between two readings. With kept, each row must still be there.
func (s *statement) write(ctx context.Context, t *table, before, after []row, kept bool) error {
	var entries []any
	// A rollback needs the parents that a row has left, so those are locked. A parent
	// that it has joined must not be locked by another, whose rollback could delete it.
	var wanted, joined []string
	add := func(old, now row) {
		wanted, joined = append(append(wanted, now.locks...), old.parentsOnlyOf(now)...), append(joined, now.parentsOnlyOf(old)...)
		if !old.equal(now.image) {
			entries = append(entries, s.gid, t.name, old.encode(), now.encode())
		}
	}
	afterByKey := map[string]row{}
	for _, now := range after {
		afterByKey[t.identity(now.image)] = now
	}
	for _, old := range before {
		now, found := afterByKey[t.identity(old.image)]
		if !found && kept {
			return cannotUndo("it changes a primary key of %s", t.name)
		}
		delete(afterByKey, t.identity(old.image))
		add(old, now)
	}
	for _, now := range after {
		if _, isNew := afterByKey[t.identity(now.image)]; isNew {
			add(row{}, now)
		}
	}
	if err := cmp.Or(s.take(ctx, t, wanted), s.checkFree(ctx, t, joined)); err != nil || s.gid == "" || len(entries) == 0 {
		return err
	}
	_, err := s.pool.ExecContext(ctx, "INSERT INTO undo_log (gid, table_name, before_image, after_image) VALUES "+sqldb.Tuples(len(entries)/4, 4), entries...)
	return err
}

func assignedBy(assignments []clause.Assignment) (columns []string) {
	for _, assignment := range assignments {
		columns = append(columns, assignment.Column.Name[strings.LastIndexByte(assignment.Column.Name, '.')+1:])
	}
	return columns
}

// isStatementError reports whether the database turned a statement down, which leaves its rows and the
// rest of the transaction as they were. The work may then go on, as after a duplicate key.
func isStatementError(err error) bool {
	_, fromDatabase := errors.AsType[*driver.MySQLError](err)
	translated := []error{gorm.ErrDuplicatedKey, gorm.ErrForeignKeyViolated, gorm.ErrCheckConstraintViolated}
	return fromDatabase && !sqldb.IsLockTrouble(err) || slices.ContainsFunc(translated, func(target error) bool { return errors.Is(err, target) })
}
