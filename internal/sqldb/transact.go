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
