package orchestrator

import (
	"cmp"
	"errors"

	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/sqldb"
	"seckill/orchestrator/dtmapi"
)

var errOutdated = errors.New("a payload has changed since it was read")

// editPayloads replaces payloads of a finished transaction, so that a person's data can be erased from it.
// An op that has a repeat mark follows the one before it.
func (s *store) editPayloads(c *gin.Context) any {
	var edit dtmapi.PayloadEdit
	if err := c.ShouldBindJSON(&edit); err != nil {
		return err
	}
	ctx, cancel := bounded(c.Request.Context())
	defer cancel()
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		var global storage.TransGlobalStore
		if err := tx.Clauses(clause.Locking{Strength: "UPDATE"}).Where("gid = ?", edit.GID).Find(&global).Error; err != nil {
			return err
		}
		if !global.IsFinished() {
			return errOutdated
		}
		for _, replacement := range edit.Replacements {
			replaced := tx.Table("trans_branch_op").Where("gid = ? AND UNHEX(SHA2(bin_data, 256)) = ?", edit.GID, replacement.OldHash).Update("bin_data", replacement.New)
			if replaced.Error != nil || replaced.RowsAffected == 0 {
				return cmp.Or(replaced.Error, errOutdated)
			}
		}
		// One character in its place keeps a text within its column, and a reason from becoming empty.
		return errors.Join(
			tx.Table("trans_global").Where("id = ?", global.ID).Update("rollback_reason", gorm.Expr("REPLACE(rollback_reason, ?, '*')", edit.Forget)).Error,
			tx.Table("branch_failures").Where("gid = ?", edit.GID).Update("last_error", gorm.Expr("REPLACE(last_error, ?, '*')", edit.Forget)).Error,
		)
	})
	if errors.Is(err, errOutdated) {
		return gin.H{"outdated": true}
	}
	return err
}
