// Package undolog is the engine of the AT pattern: a GORM plugin that writes down each changed row as
// it was before and after, and takes a global lock on it, in the business's own local transaction.
// A rollback writes the images back. A statement whose rows the plugin cannot know is refused.
package undolog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

// maxRows bounds the rows of one statement, since each gets two images and a lock.
const maxRows = 1000

// ErrCannotUndo marks a statement that was refused, because no rollback could take it back.
var ErrCannotUndo = errors.New("AT cannot undo the statement")

var errTooManyRows = cannotUndo("it has more than %d rows", maxRows)

func cannotUndo(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCannotUndo, fmt.Sprintf(format, args...))
}

// Log is the plugin, for one database.
type Log struct {
	tables sync.Map // of *table, by name
}

// Install puts the plugin into db, which must not be in use yet. Outside Record it changes nothing.
func Install(db *gorm.DB) (*Log, error) {
	log := &Log{}
	if installed, found := db.Plugins[log.Name()]; found {
		return installed.(*Log), nil
	}
	return log, db.Use(log)
}

// Name implements gorm.Plugin.
func (*Log) Name() string { return "seckill:undolog" }

// Initialize implements gorm.Plugin. It wraps the callbacks that run a statement, and not the
// hooks around them, whose own statements come through here by themselves.
func (*Log) Initialize(db *gorm.DB) error {
	callbacks := db.Callback()
	create, update, remove, query := callbacks.Create(), callbacks.Update(), callbacks.Delete(), callbacks.Query()
	return errors.Join(
		create.Replace("gorm:create", intercept(create.Get("gorm:create"), (*statement).insert)),
		update.Replace("gorm:update", intercept(update.Get("gorm:update"), (*statement).update)),
		remove.Replace("gorm:delete", intercept(remove.Get("gorm:delete"), (*statement).remove)),
		query.Replace("gorm:query", intercept(query.Get("gorm:query"), (*statement).query)),
		callbacks.Row().Replace("gorm:row", intercept(callbacks.Row().Get("gorm:row"), (*statement).query)),
	)
}

// Record runs work in tx, and logs what it changes under gid. With an empty gid it logs nothing,
// and only fails if work touches a row that is under a global lock.
// After any error, a *LockedError too, the caller must roll tx back.
func (l *Log) Record(tx *gorm.DB, gid string, work func(tx *gorm.DB) error) error {
	r := &recorder{log: l, gid: gid, pool: tx.Statement.ConnPool}
	recorded := tx.Session(&gorm.Session{NewDB: true, Context: tx.Statement.Context})
	recorded.Statement.ConnPool = r
	err := work(recorded)
	if r.failure != nil { // work may have ignored it, or taken it for a reason to refuse
		return r.failure
	}
	return err
}

// recorder stands in for the transaction's connection. A statement that comes straight
// here has not been through the plugin's callbacks, and may only read.
type recorder struct {
	log     *Log
	gid     string
	pool    gorm.ConnPool
	failure error
}

// lead is what may stand before a statement's first word. A comment must start with a space, since the server runs one that starts with "!".
const lead = `^([\s(]|-- [^\n]*\n|/\* [^*]*\*/)*`

var (
	harmless = regexp.MustCompile(`(?i)` + lead + `(SELECT|SAVEPOINT|ROLLBACK TO SAVEPOINT|RELEASE SAVEPOINT|WITH)\b[^;]*;?\s*$`)
	// MySQL lets WITH begin an update or a delete too.
	writingWith = regexp.MustCompile(`(?is)` + lead + `WITH\b.*\)\s*(UPDATE|DELETE)\b`)
)

func (r *recorder) fail(err error) error {
	if r.failure == nil {
		r.failure = err
	}
	return err
}

func (r *recorder) admit(query string) error {
	if r.failure == nil && (!harmless.MatchString(query) || writingWith.MatchString(query)) {
		return r.fail(cannotUndo("raw SQL must be one read, with no semicolon inside it; write with GORM's Create, Save, Update and Delete"))
	}
	return r.failure
}

func (r *recorder) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if err := r.admit(query); err != nil {
		return nil, err
	}
	return r.pool.ExecContext(ctx, query, args...)
}

func (r *recorder) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := r.admit(query); err != nil {
		return nil, err
	}
	return r.pool.QueryContext(ctx, query, args...)
}

func (r *recorder) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if r.admit(query) != nil { // only database/sql can make a Row with an error in it
		return r.pool.QueryRowContext(ctx, "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'AT cannot undo the statement'")
	}
	return r.pool.QueryRowContext(ctx, query, args...)
}

// PrepareContext and StmtContext are reached through a session with PrepareStmt. Without the
// second, GORM would not take the recorder for a transaction, and would go round it to the pool.

var errPrepared = cannotUndo("a session with PrepareStmt would run it unseen")

func (r *recorder) PrepareContext(context.Context, string) (*sql.Stmt, error) {
	return nil, r.fail(errPrepared)
}

func (r *recorder) StmtContext(ctx context.Context, prepared *sql.Stmt) *sql.Stmt {
	_ = r.fail(errPrepared)
	return sqldb.FailingStatement(ctx, prepared)
}

// Commit and Rollback tell GORM that it is in a transaction, so that it nests with savepoints.

func (r *recorder) Commit() error { return r.fail(cannotUndo("the work must not commit by itself")) }

func (r *recorder) Rollback() error {
	return r.fail(cannotUndo("the work must not roll back by itself"))
}
