package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	dtmsql "github.com/dtm-labs/dtm/dtmsvr/storage/sql"
	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

// store is DTM's SQL store with some methods guarded or made cheaper. As in DTM, a method
// without an error result reports failure by a panic, which DTM's callers recover.
type store struct {
	dtmsql.Store
	db *gorm.DB

	claiming      sync.Mutex
	loadingTopics sync.Mutex
}

// exec runs one statement of ours and returns how many rows it changed.
func (s *store) exec(statement string, args ...any) (changed int64, err error) {
	ctx, cancel := bounded(context.Background())
	defer cancel()
	err = sqldb.RetryLocks(func() error {
		result := s.db.WithContext(ctx).Exec(statement, args...)
		changed = result.RowsAffected
		return result.Error
	})
	return changed, err
}

// MaySaveNewTrans stores a transaction, or reports that its gid is taken.
func (s *store) MaySaveNewTrans(global *storage.TransGlobalStore, ops []storage.TransBranchStore) error {
	if global.TransType == "msg" && global.Concurrent {
		// DTM would call the branches in goroutines that recover nothing: a store error would end the process.
		global.Concurrent = false
		global.Options = dtmimp.MustMarshalString(global.TransOptions)
	}
	// The ops have the payloads by now. Left here, they would be marshalled for each of DTM's log lines.
	global.Payloads, global.Steps = nil, nil
	err := s.Store.MaySaveNewTrans(global, withoutRepeats(ops))
	if !errors.Is(err, storage.ErrUniqueConflict) {
		// DTM's submit ignores any other error, and would call branches that no recovery knows of.
		dtmimp.E2P(err)
	}
	return err
}

// FindBranches reads a transaction's ops.
func (s *store) FindBranches(gid string) []storage.TransBranchStore {
	return withRepeats(s.Store.FindBranches(gid))
}

// LockGlobalSaveBranches adds ops or, given a position, records how one ended. Either happens
// only while the transaction has the given status.
func (s *store) LockGlobalSaveBranches(gid, status string, ops []storage.TransBranchStore, position int) {
	if position < 0 {
		s.Store.LockGlobalSaveBranches(gid, status, withoutRepeats(ops), position)
		return
	}
	// DTM takes four round trips and sends the payload again. Writing the transaction's
	// row locks it, as DTM's SELECT FOR UPDATE does.
	for _, op := range ops {
		changed, err := s.exec(`UPDATE trans_global g STRAIGHT_JOIN trans_branch_op o ON o.gid = g.gid
			SET g.update_time = ?, o.update_time = ?, o.finish_time = ?, o.status = ?
			WHERE g.gid = ? AND g.status = ? AND o.branch_id = ? AND o.op = ?`,
			op.UpdateTime, op.UpdateTime, op.FinishTime, op.Status, gid, status, op.BranchID, op.Op)
		dtmimp.E2P(err)
		dtmimp.PanicIf(changed == 0, storage.ErrNotFound)
	}
}

// ChangeGlobalStatus moves a transaction on, but never to success ahead of its second phase.
// DTM would do that when a TCC or XA is submitted again: it then sees no branches.
func (s *store) ChangeGlobalStatus(global *storage.TransGlobalStore, status string, columns []string, finished bool) {
	if status == dtmcli.StatusSucceed && (global.TransType == "tcc" || global.TransType == "xa") {
		dtmimp.E2P(s.checkConfirmed(global.Gid))
	}
	s.Store.ChangeGlobalStatus(global, status, columns, finished)
}

// checkConfirmed needs no lock, however many instances run: a submitted transaction takes
// no new branch, and a confirm that has succeeded stays so.
func (s *store) checkConfirmed(gid string) error {
	ctx, cancel := bounded(context.Background())
	defer cancel()
	var waiting int64
	err := s.db.WithContext(ctx).Model(&storage.TransBranchStore{}).
		Where("gid = ? AND op IN ('confirm', 'commit') AND status <> 'succeed'", gid).Count(&waiting).Error
	if err == nil && waiting > 0 {
		return fmt.Errorf("already submitted, with %d branches still to confirm: query for the outcome", waiting)
	}
	return err
}
