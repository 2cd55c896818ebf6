// Package barrier runs a branch's GORM functions behind DTM's barrier, so that repeated,
// late and out-of-order deliveries are harmless, and makes a branch's refusals final.
package barrier

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"

	"github.com/dtm-labs/client/dtmcli"
	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	_ "seckill/internal/dtmlog" // dtmcli logs through it
	"seckill/internal/jsonx"
	"seckill/internal/sqldb"
)

const table = "barrier"

//go:embed migrations
var migrations embed.FS

// Call is one delivery to a branch.
type Call struct {
	GID      string
	Mode     batch.Mode
	BranchID string
	// Op is DTM's name for the step: action, compensate, try, confirm or cancel.
	Op string
	// Fence is set on an undo that must be refused if buyers can already see the branch's work.
	Fence bool
	Batch batch.Batch
}

// Work is business logic that runs in the barrier's transaction. To refuse, it returns a batch.Refusal.
type Work func(tx *gorm.DB, call Call) error

// Branch is one service's part in a global transaction.
type Branch struct {
	// Do is a saga's action and a TCC's try.
	Do Work
	// Confirm is a TCC's confirm; nil if Do leaves nothing to confirm.
	Confirm Work
	// Undo is a saga's compensation and a TCC's cancel. It runs only if Do has committed its work.
	Undo Work
}

// Barrier guards the branches of one database.
type Barrier struct {
	// With autocommit off, a deadlock victim among three calls that wait on one barrier row cannot
	// go on outside a transaction, as dtmcli would let it. So nothing but Run may use this pool.
	calls *gorm.DB
	db    *gorm.DB
}

// Open creates the barrier table in db if need be. dsn must name the same database.
func Open(ctx context.Context, db *gorm.DB, dsn string) (*Barrier, error) {
	if err := sqldb.Migrate(ctx, db, migrations, "barrier_migrations"); err != nil {
		return nil, err
	}
	calls, err := sqldb.Open(dsn, map[string]string{"autocommit": "0"})
	if err != nil {
		return nil, err
	}
	return &Barrier{calls: calls, db: db}, nil
}

// Close closes the barrier's own pool.
func (b *Barrier) Close() error { return sqldb.Close(b.calls) }

// Run delivers call to branch, at most once in effect. A refusal comes back as a batch.Refusal.
func (b *Barrier) Run(ctx context.Context, branch Branch, call Call) (reply barrierapi.Reply, err error) {
	switch call.Op {
	case "action", "try":
		return reply, b.do(ctx, branch.Do, call)
	case "compensate", "cancel":
		return b.undo(ctx, branch.Undo, call)
	case "confirm":
		_, err = b.once(ctx, call, func(tx *gorm.DB) error {
			if branch.Confirm == nil {
				return nil
			}
			return branch.Confirm(tx, call)
		})
		return reply, err
	default:
		return reply, errors.New("unknown op")
	}
}

// do commits a refusal together with its barrier row. If it were rolled back instead, a slower
// delivery of the same action could succeed after DTM has failed the saga, and DTM would go on.
func (b *Barrier) do(ctx context.Context, work Work, call Call) error {
	var verdict error
	ran, err := b.once(ctx, call, func(tx *gorm.DB) error {
		if err := tx.Exec("SAVEPOINT work").Error; err != nil {
			return err
		}
		verdict = work(tx, call)
		refusal, refused := errors.AsType[batch.Refusal](verdict)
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
	if ran {
		return verdict
	}
	// dtmcli skips a repeat and an action after its undo alike. Only the first is a success.
	past, err := historyOf(b.db.WithContext(ctx), call)
	switch {
	case err != nil:
		return err
	case past.refusal != nil:
		return *past.refusal
	case past.undone:
		return batch.Refusal{}
	}
	return nil
}

func (b *Barrier) undo(ctx context.Context, work Work, call Call) (barrierapi.Reply, error) {
	_, err := b.once(ctx, call, func(tx *gorm.DB) error {
		past, err := historyOf(tx, call)
		if err != nil || past.refusal != nil {
			return err // a refused action wrote nothing
		}
		return work(tx, call)
	})
	if err != nil {
		return barrierapi.Reply{}, err
	}
	past, err := historyOf(b.db.WithContext(ctx), call)
	return barrierapi.Reply{Refusal: past.refusal}, err
}

// once runs work in one transaction with the call's barrier rows, unless they show that it must be skipped.
func (b *Barrier) once(ctx context.Context, call Call, work func(tx *gorm.DB) error) (ran bool, err error) {
	err = sqldb.RetryLocks(func() error {
		ran = false
		tx := b.calls.WithContext(ctx).Begin(sqldb.ReadCommitted)
		if tx.Error != nil {
			return tx.Error
		}
		// A BranchBarrier counts its calls, so each attempt needs a fresh one.
		guard := dtmcli.BranchBarrier{
			TransType: string(call.Mode), Gid: call.GID, BranchID: call.BranchID, Op: call.Op,
			DBType: dtmcli.DBTypeMysql, BarrierTableName: table,
		}
		return guard.Call(tx.Statement.ConnPool.(*sql.Tx), func(*sql.Tx) error {
			ran = true
			return work(tx)
		})
	})
	if err != nil {
		return false, fmt.Errorf("%s of %s: %w", call.Op, call.GID, err)
	}
	return ran, nil
}
