package orchestrator

import (
	"encoding/json"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
)

// Some ops' results are held back for their transaction's next write, which saves a sync for each. That is safe where
// nothing that DTM does next depends on the result being stored: after a saga's last action, and after a TCC's
// confirm, since DTM does not roll back a TCC that is confirming. A crash in between leaves what a crash just
// before the op's reply would: the op is called again.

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

// heldOps has the results that wait for a write, by gid.
type heldOps struct {
	mu    sync.Mutex
	byGID map[string][]*heldOp
}

func (h *heldOps) add(op *heldOp) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byGID[op.Gid] = append(h.byGID[op.Gid], op)
}

func (h *heldOps) has(op *heldOp) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Contains(h.byGID[op.Gid], op)
}

func (h *heldOps) take(gid string) []*heldOp {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer delete(h.byGID, gid)
	return h.byGID[gid]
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

func (s *store) mayHold(status string, op storage.TransBranchStore, position int) bool {
	switch {
	case op.Status != dtmcli.StatusSucceed:
		return false
	case op.Op != dtmimp.OpConfirm:
		return op.ID == lastOpID
	case position == firstConfirm:
		return true
	}
	// DTM learns of a force stop only from a write that is refused, and would otherwise send the next confirm. A read needs no sync.
	stored := s.FindTransGlobalStore(op.Gid)
	return stored != nil && stored.Status == status
}

func (s *store) hold(status string, op storage.TransBranchStore) {
	held := &heldOp{op, status}
	s.held.add(held)
	// An empty write takes the results along. If it fails they are dropped, and a recovery calls the ops again.
	time.AfterFunc(maxHold, func() {
		if s.held.has(held) && s.write(write{gid: op.Gid, plan: func(*script, lockedRow) error { return nil }}) != nil {
			s.held.take(op.Gid)
		}
	})
}

// withHeldOps makes a write store the results that are held back for its transaction too. It takes
// them only once it has the row's lock, so whichever write of the gid comes first has them.
func (s *store) withHeldOps(w write) write {
	var taken []*heldOp
	plan := w.plan
	w.plan = func(changes *script, row lockedRow) error {
		taken = append(taken, s.held.take(w.gid)...)
		for _, held := range taken {
			if finishing(held.while, held.TransBranchStore).plan(changes, row) == nil {
				row.unconfirmed = slices.DeleteFunc(row.unconfirmed, func(id string) bool { return id == held.BranchID })
			}
		}
		return plan(changes, row)
	}
	return w
}
