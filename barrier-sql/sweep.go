package barrier

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/sqldb"
)

const (
	sweepInterval = 2 * time.Second
	sweepTimeout  = 5 * time.Second // for one branch, so that one that is stuck delays the others little
	rowsPerDelete = 500
)

var (
	//go:embed sql/open_xa_branches.sql
	openXABranchesSQL string
	//go:embed sql/old_lock_holders.sql
	oldLockHoldersSQL string
)

// sweep gives old XA branches and global locks the second phase that the coordinator has decided on.
// DTM's timeout can miss a branch that has just registered, and a service's URL can change.
func (g *Guard) sweep(ctx context.Context, coordinator Coordinator) error {
	calls, err := g.openXABranches(ctx)
	var holders []string
	err = errors.Join(err, g.db.WithContext(ctx).Raw(oldLockHoldersSQL).Scan(&holders).Error)
	for _, gid := range holders {
		calls = append(calls, Delivery{GID: gid, Pattern: AT})
	}
	for _, call := range calls {
		err = errors.Join(err, g.sweepOne(ctx, coordinator, call))
	}
	return err
}

var secondPhases = map[barrierapi.Pattern]map[barrierapi.Decision]barrierapi.Op{
	XA: {barrierapi.ToCommit: barrierapi.Commit, barrierapi.ToRollBack: barrierapi.Rollback},
	AT: {barrierapi.ToCommit: barrierapi.Confirm, barrierapi.ToRollBack: barrierapi.Cancel},
}

func (g *Guard) sweepOne(ctx context.Context, coordinator Coordinator, call Delivery) error {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	decision, err := coordinator.Decision(ctx, call.GID)
	if err != nil || decision == barrierapi.Undecided {
		return err
	}
	call.Op = secondPhases[call.Pattern][decision]
	_, err = patterns[call.Pattern].deliver(ctx, g, call, boundBranch{})
	return err
}

// openXABranches finds them without XA RECOVER, which in MySQL needs a privilege on the whole server
// and gives no gid longer than 64 bytes. On the way it deletes the rows of committed branches.
func (g *Guard) openXABranches(ctx context.Context) (open []Delivery, _ error) {
	type row struct {
		GID      string `gorm:"column:gid"`
		BranchID string
	}
	var committed, all []row
	read := func(into *[]row, isolation sql.IsolationLevel) error {
		return g.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
			return tx.Raw(openXABranchesSQL).Scan(into).Error
		}, &sql.TxOptions{Isolation: isolation})
	}
	if err := errors.Join(read(&all, sql.LevelReadUncommitted), read(&committed, sql.LevelReadCommitted)); err != nil {
		return nil, err
	}
	done := map[row]bool{}
	for _, branch := range committed {
		done[branch] = true
	}
	for _, branch := range all {
		if !done[branch] {
			open = append(open, Delivery{GID: branch.GID, Pattern: XA, BranchID: branch.BranchID})
		}
	}
	for some := range slices.Chunk(committed, rowsPerDelete) {
		keys := make([][]any, len(some))
		for i, branch := range some {
			keys[i] = []any{branch.GID, branch.BranchID}
		}
		err := sqldb.Transact(ctx, g.db, func(tx *gorm.DB) error {
			return sqldb.DeleteBy(tx, "xa_branches", "PRIMARY", "(gid, branch_id) IN ?", keys)
		})
		if err != nil {
			return open, err
		}
	}
	return open, nil
}
