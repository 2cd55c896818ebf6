package undolog

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/sqldb"
)

// statement stands in for the connection while GORM runs one statement. GORM adds the model's key
// and its soft delete only just before it sends the SQL, so this is the first place where the clauses are whole.
type statement struct {
	*recorder
	built *gorm.Statement
	plan  planner
	// locked has the keys of the global locks that this statement has taken.
	locked map[string]bool
	// ifDuplicate, if set, is the error for a statement that the database turns down for a duplicate key.
	ifDuplicate error
	// finish logs the change. It runs once GORM has read the statement's result, which frees the connection.
	finish func() error
}

// rendered is SQL with its arguments.
type rendered struct {
	sql  string
	args []any
}

// planner reads the rows that a statement is about to change, and returns what to send in its place.
type planner func(s *statement, ctx context.Context, asked rendered) (rendered, error)

func intercept(run func(*gorm.DB), plan planner) func(*gorm.DB) {
	return func(db *gorm.DB) {
		r, recording := db.Statement.ConnPool.(*recorder)
		if !recording {
			run(db)
			return
		}
		s := &statement{recorder: r, built: db.Statement, plan: plan, locked: map[string]bool{}}
		db.Statement.ConnPool = s
		run(db)
		db.Statement.ConnPool = r
		switch {
		case s.ifDuplicate != nil && (sqldb.IsDuplicate(db.Error) || errors.Is(db.Error, gorm.ErrDuplicatedKey)):
			_ = db.AddError(r.fail(s.ifDuplicate))
		case s.finish == nil || isStatementError(db.Error):
		case db.Error != nil: // the rows may have changed, with nothing in the log
			_ = r.fail(db.Error)
		default:
			if err := s.finish(); err != nil {
				_ = db.AddError(r.fail(err))
			}
		}
	}
}

func (s *statement) planned(ctx context.Context, query string, args []any) (rendered, error) {
	if s.failure != nil {
		return rendered{}, s.failure
	}
	instead, err := s.plan(s, ctx, rendered{query, args})
	if err != nil {
		return instead, s.fail(err)
	}
	return instead, nil
}

func (s *statement) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	instead, err := s.planned(ctx, query, args)
	if err != nil {
		return nil, err
	}
	return s.pool.ExecContext(ctx, instead.sql, instead.args...)
}

func (s *statement) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	instead, err := s.planned(ctx, query, args)
	if err != nil {
		return nil, err
	}
	return s.pool.QueryContext(ctx, instead.sql, instead.args...)
}

func (s *statement) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	_, _ = s.planned(ctx, query, args) // the recorder keeps the error, and then sends nothing
	return s.recorder.QueryRowContext(ctx, query, args...)
}

// render builds some of the statement's clauses again. where, if not empty, replaces its WHERE.
func (s *statement) render(where string, names ...string) rendered {
	again := &gorm.Statement{
		DB: s.built.DB, Table: s.built.Table, TableExpr: s.built.TableExpr, Schema: s.built.Schema,
		Context: s.built.Context, Clauses: map[string]clause.Clause{},
	}
	for _, name := range names {
		if part, found := s.built.Clauses[name]; found {
			again.Clauses[name] = part
		}
	}
	if where != "" {
		delete(again.Clauses, "LIMIT") // the rows have been picked
		again.Clauses["WHERE"] = clause.Clause{Name: "WHERE", Expression: clause.Expr{SQL: where}}
	}
	again.Build(names...)
	return rendered{again.SQL.String(), again.Vars}
}

// table returns the statement's table, if the SQL is just what its clauses say, and starts as a plain statement on one table does.
func (s *statement) table(ctx context.Context, asked rendered, head string, followers ...string) (*table, error) {
	rest, plain := strings.CutPrefix(asked.sql, head+" "+quote(s.built.Table))
	followed := rest == ""
	for _, follower := range followers {
		followed = followed || strings.HasPrefix(rest, " "+follower)
	}
	if !plain || !followed || s.render("", s.built.BuildClauses...).sql != asked.sql {
		return nil, cannotUndo("it is not a plain %s of one table, without a join, an alias or a modifier", head)
	}
	return s.log.table(ctx, s.pool, s.built.Table)
}

// picked locks and returns the rows that the statement's WHERE, ORDER BY and LIMIT pick.
func (s *statement) picked(ctx context.Context, t *table) ([]row, error) {
	tail := s.render("", "WHERE", "ORDER BY", "LIMIT")
	rows, err := t.read(ctx, s.pool, tail.sql, tail.args...)
	if err != nil {
		return nil, err
	}
	return rows, s.lock(ctx, t, rows)
}
