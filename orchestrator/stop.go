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
func (s *store) forceStop(c *gin.Context) any {
	var request struct {
		GID string `json:"gid"`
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
		changes.statement(changeStatus, dtmcli.StatusFailed, changes.now, "", dtmapi.StoppedResult).addRow(row.id)
		return nil
	}})
}
