package orchestrator

import (
	"github.com/gin-gonic/gin"

	"seckill/orchestrator/dtmapi"
)

// A step reads this many ops, which keeps it well within a statement's time even if each has a full payload.
const opsPerSearchStep = 4000

// searchPayloads takes one step through all stored ops, in the order of their ids.
func (s *store) searchPayloads(c *gin.Context) any {
	var search dtmapi.PayloadSearch
	if err := c.ShouldBindJSON(&search); err != nil {
		return err
	}
	ctx, cancel := bounded(c.Request.Context())
	defer cancel()
	var ops []struct {
		ID    int64
		GID   string `gorm:"column:gid"`
		Found bool
	}
	err := s.db.WithContext(ctx).Table("trans_branch_op").Select("id, gid, COALESCE(LOCATE(?, bin_data), 0) > 0 AS found", string(search.Text)).
		Where("id > ?", search.After).Order("id").Limit(opsPerSearchStep).Scan(&ops).Error
	if err != nil {
		return err
	}
	var step dtmapi.SearchStep
	for _, op := range ops {
		if op.Found {
			step.GIDs = append(step.GIDs, op.GID)
		}
	}
	if len(ops) == opsPerSearchStep {
		step.Next = ops[len(ops)-1].ID
	}
	return step
}
