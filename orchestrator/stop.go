package orchestrator

import (
	"fmt"
	"slices"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/gin-gonic/gin"

	"seckill/orchestrator/dtmapi"
)

// forceStop stands in for DTM's route. That one leaves no mark, so a rollback that it
// cut short could not be told from one that had ended. DTM has no other use for the result of a failed transaction.
//
// A stop that gives a reason comes from the transaction's caller, who sends the undos itself. It gets no
// mark, so that whoever takes the transaction over goes on with those and waits for no operator.
func (s *store) forceStop(c *gin.Context) any {
	var request struct {
		GID    string `json:"gid"`
		Reason string `json:"rollback_reason" binding:"max=500"`
	}
	if err := c.ShouldBindJSON(&request); err != nil {
		return err
	}
	return s.write(write{gid: dtmimp.Escape(request.GID), plan: func(changes *script, row lockedRow) error {
		if row.id == 0 {
			return fmt.Errorf("no transaction has the gid %q", request.GID)
		}
		if !slices.Contains(unfinished, row.status) {
			return fmt.Errorf("the transaction has already ended as %q: %w", row.status, dtmcli.ErrFailure)
		}
		reason, mark := request.Reason, ""
		if reason == "" {
			mark = dtmapi.StoppedResult
		} else if row.status == dtmcli.StatusAborting {
			reason = "" // It keeps the reason for which it is being rolled back.
		}
		changes.statement(changeStatus, dtmcli.StatusFailed, changes.now, reason, mark).addRow(row.id)
		return nil
	}})
}
