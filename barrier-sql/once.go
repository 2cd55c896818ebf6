package barrier

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/internal/sqldb"
)

// once runs work in one local transaction with the call's row, unless that row is already there.
func (g *Guard) once(ctx context.Context, call Delivery, work localWork) error {
	return sqldb.Transact(ctx, g.db, func(tx *gorm.DB) error {
		if first, err := insertRow(tx, call, call.Op); err != nil || !first {
			return err
		}
		return work.run(tx)
	})
}

// do is once for work that may refuse. A refusal commits with the row. If it were rolled back, a slower
// delivery of the same action could succeed after DTM has failed the saga, and DTM would go on to the next step.
func (g *Guard) do(ctx context.Context, call Delivery, work localWork) error {
	var verdict error
	err := sqldb.Transact(ctx, g.db, func(tx *gorm.DB) error {
		first, err := insertRow(tx, call, call.Op)
		if err != nil {
			return err
		}
		if !first {
			past, err := historyOf(tx, call)
			verdict = past.verdict()
			return err
		}
		if err := tx.Exec("SAVEPOINT work").Error; err != nil {
			return err
		}
		verdict = work.run(tx)
		refusal, refused := errors.AsType[barrierapi.Refusal](verdict)
		if !refused {
			return verdict
		}
		if err := tx.Exec("ROLLBACK TO SAVEPOINT work").Error; err != nil {
			return err
		}
		return rowsOf(tx, call).Where("op = ?", call.Op).Update("refusal", jsonx.Marshal(refusal)).Error
	})
	if err != nil {
		return err
	}
	return verdict
}

// undo takes back the work of the op done. It first inserts that op's row. If the insert succeeds, the
// work never ran: there is nothing to take back, and the row now stops the work if it comes late.
func (g *Guard) undo(ctx context.Context, call Delivery, done barrierapi.Op, work localWork) (reply barrierapi.Reply, err error) {
	err = sqldb.Transact(ctx, g.db, func(tx *gorm.DB) error {
		neverRan, err := insertRow(tx, call, done)
		if err != nil {
			return err
		}
		first, err := insertRow(tx, call, call.Op)
		if err != nil || neverRan {
			return err
		}
		past, err := historyOf(tx, call)
		reply.Refusal = past.refusal
		switch {
		case err != nil || !first || past.refusal != nil: // work that refused wrote nothing
			return err
		case past.confirmed:
			return ErrIrreversible
		}
		return work.run(tx)
	})
	return reply, err
}
