package barrier

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/barrier-sql/internal/undolog"
	"seckill/internal/sqldb"
)

var (
	// ErrCannotUndo is the error of a statement that AT refuses. Nothing of the branch's work is kept.
	ErrCannotUndo = undolog.ErrCannotUndo
	// ErrDirtyRow is the error of an AT rollback that would overwrite a write made outside any global transaction.
	ErrDirtyRow = undolog.ErrDirtyRow
	// ErrLocked is the error of work that has waited too long for a global lock.
	ErrLocked = errors.New("gave up waiting")
)

//go:embed sql/enter_gid.sql
var enterGIDSQL string

// at is a TCC whose three steps are generated. The try commits the work together with an undo log and
// a global lock on each changed row. The confirm deletes those, and the cancel first restores the rows.
type at struct{}

func (at) deliver(ctx context.Context, guard *Guard, call Delivery, branch boundBranch) (_ barrierapi.Reply, err error) {
	switch {
	case guard.global == nil:
		err = errNotEnabled
	case call.Op == barrierapi.Try:
		err = guard.pastLocks(ctx, func(tx *gorm.DB) error { return guard.tryAT(tx, call, branch.do) })
	case call.Op == barrierapi.Confirm:
		err = guard.finishAT(guard.db.WithContext(ctx), call, guard.global.undoLog.Forget)
	case call.Op == barrierapi.Cancel:
		err = guard.cancelAT(ctx, call)
	default:
		err = call.errUnknownOp()
	}
	return barrierapi.Reply{}, err
}

// RespectLocks runs a local transaction that is part of no global one, but waits for AT's global locks,
// as Seata's @GlobalLock does. Any other write to a locked row makes that row's rollback fail.
func (g *Guard) RespectLocks(ctx context.Context, work func(tx *gorm.DB) error) error {
	if g.global == nil {
		return errNotEnabled
	}
	return g.pastLocks(ctx, func(tx *gorm.DB) error { return g.global.undoLog.Record(tx, "", work) })
}

func (g *Guard) tryAT(tx *gorm.DB, call Delivery, work localWork) error {
	reached, _, err := enterGID(tx, call)
	if err != nil {
		return err
	}
	first, err := insertRow(tx, call, call.Op)
	switch {
	case err != nil:
		return err
	case reached == barrierapi.Cancel, reached == barrierapi.Confirm && first: // nobody would finish this work
		return barrierapi.Refusal{}
	case !first:
		return nil
	}
	return g.global.undoLog.Record(tx, call.GID, work.run)
}

// finishAT ends all that a gid has done in this database, whichever of its branches is called first.
// Branch by branch, a rollback could not restore a row that two of them have changed.
func (g *Guard) finishAT(db *gorm.DB, call Delivery, finish func(tx *gorm.DB, gid string) error) error {
	defer g.global.lockLine.wake()
	return sqldb.Transact(db.Statement.Context, db, func(tx *gorm.DB) error {
		reached, row, err := enterGID(tx, call)
		switch {
		case err != nil:
			return err
		case reached == call.Op: // a repeat finds nothing left, unless the gid's row has been purged
			return finish(tx, call.GID)
		case reached == barrierapi.Confirm:
			return ErrIrreversible
		case reached == barrierapi.Cancel:
			return fmt.Errorf("%w: the transaction has been cancelled here", errBadCall)
		}
		if err := row.Update("reason", call.Op).Error; err != nil {
			return err
		}
		return finish(tx, call.GID)
	})
}

// cancelAT restores the rows on a connection whose session it changes for that time.
func (g *Guard) cancelAT(ctx context.Context, call Delivery) error {
	conn, err := g.global.pool.Conn(ctx)
	if err != nil {
		return err
	}
	clean := false
	defer func() { release(conn, clean) }()
	if err := execAll(ctx, conn, "SET @zone = @@time_zone, @mode = @@sql_mode, "+undolog.RestoreSession); err != nil {
		return err
	}
	db := g.db.Session(&gorm.Session{NewDB: true, Context: ctx})
	db.Statement.ConnPool = conn
	err = g.finishAT(db, call, g.global.undoLog.Restore)
	clean = execAll(ctx, conn, "SET time_zone = @zone, sql_mode = @mode") == nil
	return err
}

// enterGID locks the gid's row for this database, which puts its tries and its second phase in turn.
// reached is the furthest op that has arrived: Try, Confirm or Cancel.
func enterGID(tx *gorm.DB, call Delivery) (reached barrierapi.Op, row *gorm.DB, err error) {
	row = rowsOf(tx, Delivery{GID: call.GID}).Where("op = 'at'").Session(&gorm.Session{})
	if err = tx.Exec(enterGIDSQL, call.GID, string(call.Op)).Error; err == nil {
		err = row.Select("reason").Row().Scan(&reached)
	}
	return reached, row, err
}
