package orchestrator

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
)

// After a transaction's last op has succeeded, DTM calls no branch, and stores the outcome at once. The op's result
// is held back for that write, which saves a sync. A crash in between leaves what a crash just before the op's
// reply would: the op is called again.

const (
	// lastOpID marks a new saga's last op in DTM's copy of it. DTM does not use the id of an op that it has just made.
	lastOpID = math.MaxUint64
	// firstConfirm is the position of a TCC's first confirm, which DTM sends last.
	firstConfirm = 1
	// A result is written by itself if no other write has taken it by then.
	maxHold = 100 * time.Millisecond
)

// heldOp is an op that has succeeded while its transaction had a status.
type heldOp struct {
	storage.TransBranchStore
	while string
}

func markLastOp(global *storage.TransGlobalStore, ops []storage.TransBranchStore) {
	if global.TransType == "saga" && len(ops) > 0 && !isConcurrent(global) {
		ops[len(ops)-1].ID = lastOpID
	}
}

// isConcurrent reports whether a saga's steps may end in any order. It uses DTM's decoder, which ignores the case of a name.
func isConcurrent(saga *storage.TransGlobalStore) bool {
	var options struct{ Concurrent bool }
	_ = json.Unmarshal([]byte(saga.CustomData), &options) // DTM runs no step of a saga whose options it cannot read
	return options.Concurrent
}

func isLastOp(op storage.TransBranchStore, position int) bool {
	return op.Status == dtmcli.StatusSucceed && (op.ID == lastOpID || op.Op == dtmimp.OpConfirm && position == firstConfirm)
}

func (s *store) hold(status string, op storage.TransBranchStore) {
	held := &heldOp{op, status}
	s.held.Store(op.Gid, held)
	// An empty write takes the result along. If it fails, a recovery calls the op again.
	time.AfterFunc(maxHold, func() {
		if current, _ := s.held.Load(op.Gid); current == held {
			_ = s.write(write{gid: op.Gid, plan: func(*script, lockedRow) error { return nil }})
			s.held.CompareAndDelete(op.Gid, held)
		}
	})
}

// withHeldOp makes a write store the result that is held back for its transaction too. It takes the
// result only once it has the row's lock, so whichever write of the gid comes first has it.
func (s *store) withHeldOp(w write) write {
	var held *heldOp
	plan := w.plan
	w.plan = func(changes *script, row lockedRow) error {
		if found, isHeld := s.held.LoadAndDelete(w.gid); isHeld {
			held = found.(*heldOp)
		}
		if held != nil && finishing(held.while, held.TransBranchStore).plan(changes, row) == nil {
			row.unconfirmed = slices.DeleteFunc(row.unconfirmed, func(id string) bool { return id == held.BranchID })
		}
		return plan(changes, row)
	}
	return w
}
