package orchestrator

import (
	"context"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
)

const (
	// retrySeconds is both the first retry interval and the longest. Any shorter, and
	// recovery would repeat the calls of transactions that are merely slow.
	retrySeconds  = 2
	pollInterval  = 400 * time.Millisecond
	maxRecoveries = 32

	unfinished = "status IN ('prepared', 'submitted', 'aborting')"
)

// recoverDue runs DTM's recovery, which takes one transaction at a time, in as many
// goroutines as there is work for. When idle it costs one small query for each poll.
func (s *store) recoverDue(ctx context.Context) {
	var workers errgroup.Group
	workers.SetLimit(maxRecoveries)
	loop.Every(ctx, "recovery of transactions", pollInterval, nil, func(ctx context.Context) error {
		ids, err := s.due(ctx, maxRecoveries)
		for range ids {
			workers.TryGo(func() error {
				for ctx.Err() == nil && dtmsvr.CronTransOnce() != "" {
					continue
				}
				return nil
			})
		}
		return err
	})
	_ = workers.Wait() // the workers return no errors
}

// due lists the transactions whose retry is due, those that have waited longest first.
func (s *store) due(ctx context.Context, limit int) (ids []uint64, err error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	err = s.db.WithContext(ctx).Raw("SELECT id FROM trans_global FORCE INDEX (by_status) WHERE "+unfinished+
		" AND next_cron_time <= ? ORDER BY next_cron_time LIMIT ?", time.Now(), limit).Scan(&ids).Error
	return ids, err
}

// LockOneGlobalTrans claims a due transaction by putting off its next retry. This and the two
// resets below replace DTM's, which write whole seconds of local time into their SQL.
func (s *store) LockOneGlobalTrans(time.Duration) *storage.TransGlobalStore {
	s.claiming.Lock() // or this process's workers would all go for the same one
	defer s.claiming.Unlock()
	for {
		ids, err := s.due(context.Background(), 1)
		dtmimp.E2P(err)
		if len(ids) == 0 {
			return nil
		}
		now := time.Now()
		claimed, err := s.exec("UPDATE trans_global SET next_cron_time = ? WHERE id = ? AND next_cron_time <= ? AND "+unfinished,
			now.Add(retrySeconds*time.Second), ids[0], now)
		dtmimp.E2P(err)
		if claimed == 1 {
			return s.read(ids[0])
		}
	}
}

func (s *store) read(id uint64) *storage.TransGlobalStore {
	ctx, cancel := bounded(context.Background())
	defer cancel()
	var global storage.TransGlobalStore
	dtmimp.E2P(s.db.WithContext(ctx).Take(&global, id).Error)
	return &global
}

// TouchCronTime schedules the next retry. DTM doubles the interval without end, so ten minutes
// of outage could cost ten more. Only a transaction that asked for a longer interval gets one.
func (s *store) TouchCronTime(global *storage.TransGlobalStore, seconds int64, next *time.Time) {
	if longest := max(retrySeconds, global.RetryInterval); seconds > longest {
		seconds, next = longest, new(time.Now().Add(time.Duration(longest)*time.Second))
	}
	s.Store.TouchCronTime(global, seconds, next)
}

// ResetCronTime makes up to limit transactions due, of those that would wait longer than after.
func (s *store) ResetCronTime(after time.Duration, limit int64) (count int64, more bool, err error) {
	now := time.Now()
	count, err = s.exec("UPDATE trans_global SET next_cron_time = ? WHERE "+unfinished+" AND next_cron_time > ? LIMIT ?",
		now, now.Add(after), limit)
	return count, count == limit, err
}

// ResetTransGlobalCronTime makes one transaction due. DTM's own puts the gid into its SQL unquoted.
func (s *store) ResetTransGlobalCronTime(global *storage.TransGlobalStore) error {
	_, err := s.exec("UPDATE trans_global SET next_cron_time = ? WHERE id = ?", time.Now(), global.ID)
	return err
}
