package sqldb

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
)

const maxAttempts = 5

// ReadCommitted takes no gap locks, which would make batches of unrelated buyers deadlock.
var ReadCommitted = &sql.TxOptions{Isolation: sql.LevelReadCommitted}

// Transact runs work in a transaction, again if it loses a fight for a lock.
func Transact(ctx context.Context, db *gorm.DB, work func(tx *gorm.DB) error) error {
	return RetryLocks(func() error { return db.WithContext(ctx).Transaction(work, ReadCommitted) })
}

// RetryLocks repeats a whole transaction after a deadlock or a lock wait timeout.
func RetryLocks(transaction func() error) (err error) {
	for range maxAttempts {
		if err = transaction(); !IsLockTrouble(err) {
			break
		}
	}
	return err
}

// FailingStatement returns a statement that sends nothing, and fails as cancelled. Only database/sql can make one.
func FailingStatement(ctx context.Context, like *sql.Stmt) *sql.Stmt {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	return new(sql.Tx).StmtContext(ended, like)
}
