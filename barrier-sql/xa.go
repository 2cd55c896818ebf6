package barrier

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/sqldb"
)

const (
	// While the connection that prepared a branch is open, MariaDB lets no other finish it. Keeping the
	// connection for a moment saves a new one for each branch. Closing it lets any instance take over.
	xaHoldTime = 250 * time.Millisecond
	xaPause    = 20 * time.Millisecond
	// xaBarTime bounds one try to write a rollback's barrier rows, for which an action in flight makes it wait.
	xaBarTime = time.Second
)

// xa leaves the undo to the database. The action is prepared and not committed, and keeps
// its row locks until the coordinator has it committed or rolled back.
type xa struct{}

func (xa) deliver(ctx context.Context, guard *Guard, call Delivery, branch boundBranch) (_ barrierapi.Reply, err error) {
	switch {
	case guard.global == nil:
		err = errNotEnabled
	case call.Op == barrierapi.Action:
		err = sqldb.RetryLocks(func() error { return guard.prepareXA(ctx, call, branch.do) })
	case call.Op == barrierapi.Commit:
		err = untilDone(ctx, func() error { return guard.commitXA(ctx, call) })
	case call.Op == barrierapi.Rollback:
		err = untilDone(ctx, func() error { return guard.rollBackXA(ctx, call) })
	default:
		err = call.errUnknownOp()
	}
	return barrierapi.Reply{}, err
}

// xid names a branch to the server, in two parts of at most 64 bytes. The first is for people to read.
func (g *global) xid(call Delivery) string {
	whole := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", g.database, call.GID, call.BranchID))
	return fmt.Sprintf("X'%x','%x'", call.GID[:min(len(call.GID), 64)], whole[:16])
}

// insideXA is a connection that tells GORM not to begin a transaction, and to nest with savepoints.
type insideXA struct{ gorm.ConnPool }

func (*insideXA) Commit() error { return errNoCommit }

func (*insideXA) Rollback() error { return errNoCommit }

// PrepareContext and StmtContext refuse a session with PrepareStmt. Without the second, GORM would send its statements to the pool, outside the branch.

func (*insideXA) PrepareContext(context.Context, string) (*sql.Stmt, error) {
	return nil, fmt.Errorf("%w: an XA branch cannot use a session with PrepareStmt", errBadCall)
}

func (*insideXA) StmtContext(ctx context.Context, prepared *sql.Stmt) *sql.Stmt {
	return sqldb.FailingStatement(ctx, prepared)
}

func (g *Guard) prepareXA(ctx context.Context, call Delivery, work localWork) error {
	select {
	case g.global.xaSlots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	conn, err := g.global.pool.Conn(ctx)
	if err != nil {
		<-g.global.xaSlots
		return err
	}
	held, clean := false, false
	defer func() { // also after a panic in work: closing the connection rolls back what is not prepared
		if !held {
			g.global.free(conn, clean)
		}
	}()
	xid := g.global.xid(call)
	if err := execAll(ctx, conn, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "XA START "+xid); err != nil {
		return err
	}
	tx := g.db.Session(&gorm.Session{NewDB: true, Context: ctx})
	tx.Statement.ConnPool = &insideXA{conn}
	if worked, verdict := workInXA(tx, call, work); !worked {
		clean = execAll(ctx, conn, "XA END "+xid, "XA ROLLBACK "+xid) == nil
		return verdict
	}
	if err := execAll(ctx, conn, "XA END "+xid, "XA PREPARE "+xid); err != nil {
		return err
	}
	held = true
	g.global.held.Store(xid, conn)
	time.AfterFunc(xaHoldTime, func() { g.global.letGo(xid) })
	return nil
}

// workInXA writes the barrier's row inside the branch. So that row can be seen once the branch has
// committed, and nobody else can write it while the branch is open. Both second phases rest on that.
func workInXA(tx *gorm.DB, call Delivery, work localWork) (worked bool, verdict error) {
	first, err := insertRow(tx, call, call.Op)
	if err != nil {
		return false, err
	}
	if !first {
		past, err := historyOf(tx, call)
		return false, errors.Join(err, past.verdict())
	}
	if err = tx.Exec("INSERT INTO xa_branches (gid, branch_id) VALUES (?, ?)", call.GID, call.BranchID).Error; err == nil {
		err = work.run(tx)
	}
	return err == nil, err
}

// commitXA does not trust the server's "unknown XID", which it says both of a branch that has
// committed and of one that another connection still holds. It looks for the branch's row.
func (g *Guard) commitXA(ctx context.Context, call Delivery) error {
	certain, commitErr := g.global.finishXA(ctx, "XA COMMIT ", call)
	if certain {
		return nil
	}
	var writers []barrierapi.Op
	err := rowsOf(g.db.WithContext(ctx), call).Where("op = ?", barrierapi.Action).Pluck("reason", &writers).Error
	switch {
	case err != nil || len(writers) == 0:
		return errors.Join(errors.New("the XA branch has not committed"), commitErr, err)
	case writers[0] != barrierapi.Action:
		return fmt.Errorf("%w: the XA branch has been rolled back", errBadCall)
	}
	return nil
}

// rollBackXA succeeds once it has written the action's row, which proves that no branch is open and stops a late one.
func (g *Guard) rollBackXA(ctx context.Context, call Delivery) error {
	_, rollbackErr := g.global.finishXA(ctx, "XA ROLLBACK ", call)
	ctx, cancel := context.WithTimeout(ctx, xaBarTime)
	defer cancel()
	if _, err := g.undo(ctx, call, barrierapi.Action, func(*gorm.DB) error { return ErrIrreversible }); err != nil {
		return errors.Join(err, rollbackErr)
	}
	return nil
}
