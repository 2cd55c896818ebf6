package orchestrator

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"

	"seckill/internal/loop"
	"seckill/internal/redact"
)

const maxReasonBytes = 1024

// MaySaveNewTrans stores a transaction, or reports that its gid is taken.
func (s *store) MaySaveNewTrans(global *storage.TransGlobalStore, ops []storage.TransBranchStore) error {
	// DTM tries to store a TCC or XA again when it is submitted. A read answers that without waiting for a group's sync.
	if global.Status == dtmcli.StatusSubmitted && hasTwoPhases(global) && s.FindTransGlobalStore(global.Gid) != nil {
		return storage.ErrUniqueConflict
	}
	if global.TransType == "msg" {
		adjustMessage(global, ops)
	}
	// The ops have the payloads by now. Left here, they would be marshalled for each of DTM's log lines.
	global.Payloads, global.Steps = nil, nil
	markLastOp(global, ops)
	stored := withoutRepeats(ops)
	err := s.write(write{gid: global.Gid, bytes: len(global.CustomData) + payloadBytes(stored), plan: func(changes *script, row lockedRow) error {
		if row.id != 0 {
			return storage.ErrUniqueConflict
		}
		changes.statement(insertTransactions).addRow(global.Gid, global.TransType, global.Status, global.Protocol,
			*global.CreateTime, changes.now, *global.NextCronTime, global.NextCronInterval,
			global.QueryPrepared, global.Options, global.CustomData, global.ExtData, global.Result, readable(global.RollbackReason, maxReasonBytes))
		changes.addOps(stored)
		return nil
	}})
	if !errors.Is(err, storage.ErrUniqueConflict) {
		// DTM's submit ignores any other error, and would call branches that no recovery knows of.
		dtmimp.E2P(err)
	}
	return err
}

// LockGlobalSaveBranches adds ops or, given a position, records how one ended. Either happens
// only while the transaction has the given status.
func (s *store) LockGlobalSaveBranches(gid, status string, ops []storage.TransBranchStore, position int) {
	if position >= 0 && s.mayHold(status, ops[0], position) {
		s.hold(status, ops[0])
		return
	}
	if position >= 0 {
		dtmimp.E2P(s.finishOp(status, ops[0]))
		return
	}
	stored := withoutRepeats(ops)
	dtmimp.E2P(s.write(write{gid: gid, bytes: payloadBytes(stored), plan: whileStatus(status, func(changes *script, _ lockedRow) error {
		changes.addOps(stored)
		return nil
	})}))
}

// finishing is the write that records how an op ended.
func finishing(status string, op storage.TransBranchStore) write {
	return write{gid: op.Gid, plan: whileStatus(status, func(changes *script, _ lockedRow) error {
		changes.statement(finishOps, op.Status, changes.now, op.BranchID, op.Op).addRow(op.Gid)
		return nil
	})}
}

func (s *store) finishOp(status string, op storage.TransBranchStore) (err error) {
	finish := finishing(status, op)
	if op.Op != dtmimp.OpAction {
		return s.write(finish)
	}
	// A saga goes on to its next action even if this one's result was not stored, and a later
	// recovery would then skip a compensation. So the saga waits here until the database answers.
	_ = loop.Retry(s.open, slog.With("gid", op.Gid), func() error {
		if err = s.write(finish); errors.Is(err, storage.ErrNotFound) {
			return nil
		}
		return err
	})
	return err
}

// ChangeGlobalStatus moves a transaction on, but never to success ahead of its second phase.
// DTM would do that when a TCC or XA is submitted again: it then sees no branches.
func (s *store) ChangeGlobalStatus(global *storage.TransGlobalStore, status string, columns []string, _ bool) {
	var reason, result string
	if slices.Contains(columns, "rollback_reason") {
		// DTM quotes the refusing branch's whole URL, and repeats the reason in its reply to the submit.
		global.RollbackReason = readable(global.RollbackReason, maxReasonBytes)
		reason = global.RollbackReason
	}
	if slices.Contains(columns, "result") {
		result = global.Result
	}
	dtmimp.E2P(s.write(write{
		gid: global.Gid, bytes: len(result), checkConfirms: hasTwoPhases(global) && status == dtmcli.StatusSucceed,
		plan: whileStatus(global.Status, func(changes *script, row lockedRow) error {
			if len(row.unconfirmed) > 0 {
				return fmt.Errorf("already submitted, with %d branches still to confirm: query for the outcome", len(row.unconfirmed))
			}
			changes.statement(changeStatus, status, changes.now, reason, result).addRow(row.id)
			return nil
		}),
	}))
	global.Status = status
}

func hasTwoPhases(global *storage.TransGlobalStore) bool {
	return global.TransType == "tcc" || global.TransType == "xa"
}

// whileStatus refuses a write to a transaction that someone else has moved on.
func whileStatus(status string, plan func(*script, lockedRow) error) func(*script, lockedRow) error {
	return func(changes *script, row lockedRow) error {
		if row.status != status {
			return storage.ErrNotFound
		}
		return plan(changes, row)
	}
}

func (s *script) addOps(ops []storage.TransBranchStore) {
	for _, op := range ops {
		s.statement(insertOps).addRow(op.Gid, op.BranchID, op.Op, op.Status, op.URL, op.BinData, s.now, s.now)
	}
}

// readable makes a branch's or a caller's words fit to be stored and shown.
func readable(text string, maxBytes int) string {
	text = redact.URLs(text)
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxBytes)], ""))
}
