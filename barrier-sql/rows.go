package barrier

import (
	"context"
	_ "embed"
	"time"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
)

const rowsPerPurge = 5000

var (
	//go:embed sql/insert_row.sql
	insertRowSQL string
	//go:embed sql/purge_rows.sql
	purgeRowsSQL string
)

// insertRow writes the row of op on behalf of call, and reports whether it was missing. While another
// transaction has the same row uncommitted, it waits for that one to end.
func insertRow(tx *gorm.DB, call Delivery, op barrierapi.Op) (inserted bool, _ error) {
	result := tx.Exec(insertRowSQL, string(call.Pattern), call.GID, call.BranchID, string(op), string(call.Op))
	return result.RowsAffected == 1, result.Error
}

func rowsOf(db *gorm.DB, call Delivery) *gorm.DB {
	return db.Table("barrier").Where("gid = ? AND branch_id = ?", call.GID, call.BranchID)
}

// history is what a branch's rows say about earlier deliveries.
type history struct {
	refusal           *barrierapi.Refusal
	undone, confirmed bool
}

func historyOf(db *gorm.DB, call Delivery) (past history, err error) {
	var rows []barrierapi.Row
	err = rowsOf(db, call).Select("reason", "refusal").Find(&rows).Error
	for _, row := range rows {
		if row.Refusal != nil {
			past.refusal = row.Refusal
		}
		writer := barrierapi.Op(row.Reason)
		past.undone = past.undone || writer.IsUndo()
		past.confirmed = past.confirmed || writer == barrierapi.Confirm
	}
	return past, err
}

// verdict answers work whose row is already there. A repeat is a success, but work that comes after
// its undo is not: told of a success, DTM would go on to the next step.
func (h history) verdict() error {
	switch {
	case h.refusal != nil:
		return *h.refusal
	case h.undone:
		return barrierapi.Refusal{}
	}
	return nil
}

// Purge deletes up to 5,000 of the rows written before a time, and says how many: call it until that is 0.
// The time must lie before the start of every unfinished transaction, or its calls could take effect twice.
func (g *Guard) Purge(ctx context.Context, before time.Time) (int64, error) {
	purged := g.db.WithContext(ctx).Exec(purgeRowsSQL, float64(before.UnixMilli())/1000, rowsPerPurge)
	return purged.RowsAffected, purged.Error
}
