package orchestrator

import (
	"context"
	"time"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

const (
	purgeInterval = time.Minute
	// purgeStep keeps each delete short: a transaction's ops can hold over 100 KB.
	purgeStep = 100
)

// purge deletes the transactions that finished before cutoff, with their ops and failures.
func (s *store) purge(ctx context.Context, cutoff time.Time) error {
	for {
		deleted, err := s.purgeSome(ctx, cutoff)
		if err != nil || deleted < purgeStep {
			return err
		}
	}
}

func (s *store) purgeSome(ctx context.Context, cutoff time.Time) (int, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	var gids []string
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		// The lock keeps a second instance from deleting a gid that has meanwhile been submitted anew.
		err := tx.Raw(`SELECT gid FROM trans_global FORCE INDEX (by_age)
			WHERE create_time < ? AND update_time < ? AND status IN ('succeed', 'failed')
			ORDER BY create_time LIMIT ? FOR UPDATE`, cutoff, cutoff, purgeStep).Scan(&gids).Error
		if err != nil || len(gids) == 0 {
			return err
		}
		for _, table := range []string{"trans_global", "trans_branch_op", "branch_failures"} {
			if err := tx.Exec("DELETE FROM "+table+" WHERE gid IN ?", gids).Error; err != nil {
				return err
			}
		}
		return nil
	})
	return len(gids), err
}
