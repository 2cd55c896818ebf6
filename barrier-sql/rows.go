package barrier

import (
	"context"
	"net/http"
	"time"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
)

const purgeRows = 5000

// history is what a branch's barrier rows say about earlier deliveries.
type history struct {
	refusal *batch.Refusal
	undone  bool
}

func rowsOf(db *gorm.DB, call Call) *gorm.DB {
	return db.Table(table).Where("gid = ? AND branch_id = ?", call.GID, call.BranchID)
}

func historyOf(db *gorm.DB, call Call) (past history, err error) {
	var rows []barrierapi.Row
	err = rowsOf(db, call).Find(&rows).Error
	for _, row := range rows {
		if row.Refusal != nil {
			past.refusal = row.Refusal
		}
		past.undone = past.undone || row.Reason == "compensate" || row.Reason == "cancel"
	}
	return past, err
}

// ServeRows adds the calls of barrierapi to mux, which the service guards with its own token.
func (b *Barrier) ServeRows(mux *http.ServeMux) {
	barrierapi.Rows.Serve(mux, func(ctx context.Context, gid string) (rows []barrierapi.Row, err error) {
		err = b.db.WithContext(ctx).Table(table).Where("gid = ?", gid).Order("create_time, branch_id, op").Find(&rows).Error
		return rows, err
	})
	barrierapi.Purge.Serve(mux, func(ctx context.Context, before time.Time) (int64, error) {
		purged := b.db.WithContext(ctx).Exec("DELETE FROM barrier WHERE create_time < ? ORDER BY create_time LIMIT ?", before, purgeRows)
		return purged.RowsAffected, purged.Error
	})
}
