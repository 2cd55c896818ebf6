package orchestrator

import (
	"fmt"
	"slices"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/gin-gonic/gin"
)

// stoppedResult marks a force-stopped transaction. DTM has no other use for the result of one that failed.
const stoppedResult = "force-stopped"

// forceStop stands in for DTM's route. That one leaves no mark, so a rollback that it
// cut short could not be told from one that had ended.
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
		changes.statement(changeStatus, dtmcli.StatusFailed, changes.now, "", stoppedResult).addRow(row.id)
		return nil
	}})
}
