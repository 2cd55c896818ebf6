package orchestrator

import (
	"errors"
	"slices"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"gorm.io/gorm"
)

// retrySeconds is both the first retry interval and the longest. Any shorter, and
// recovery would repeat the calls of transactions that are merely slow.
const retrySeconds = 2

var unfinished = []string{dtmcli.StatusPrepared, dtmcli.StatusSubmitted, dtmcli.StatusAborting}

// scheduleRetry keeps the stored interval if the given one is zero.
func (s *script) scheduleRetry(row lockedRow, after time.Duration, intervalSeconds int64) {
	s.statement(scheduleRetry, s.now, s.now.Add(after), intervalSeconds).addRow(row.id)
}

// claim puts off the retry of a due transaction, so that no other instance takes it up as well.
func (s *store) claim(gid string) error {
	return s.write(write{gid: gid, plan: func(changes *script, row lockedRow) error {
		if !slices.Contains(unfinished, row.status) || row.nextRetry.Time.After(changes.now) {
			return storage.ErrNotFound
		}
		changes.scheduleRetry(row, retrySeconds*time.Second, 0)
		return nil
	}})
}

// TouchCronTime schedules the next retry. DTM doubles the interval without end, so ten minutes
// of outage could cost ten more. Only a transaction that asked for a longer interval gets one.
func (s *store) TouchCronTime(global *storage.TransGlobalStore, seconds int64, next *time.Time) {
	after := time.Until(*next).Round(time.Second)
	if longest := max(retrySeconds, global.RetryInterval); seconds > longest {
		seconds, after = longest, time.Duration(longest)*time.Second
	}
	global.NextCronInterval = seconds
	err := s.write(write{gid: global.Gid, plan: whileStatus(global.Status, func(changes *script, row lockedRow) error {
		changes.scheduleRetry(row, after, seconds)
		return nil
	})})
	if !errors.Is(err, storage.ErrNotFound) {
		dtmimp.E2P(err)
	}
}

// ResetCronTime makes up to limit transactions due, of those that would wait longer than after.
func (s *store) ResetCronTime(after time.Duration, limit int64) (count int64, more bool, err error) {
	now := time.Now()
	count, err = s.query(func(db *gorm.DB) *gorm.DB {
		return db.Table("trans_global").Where("status IN ? AND next_cron_time > ?", unfinished, now.Add(after)).
			Limit(int(limit)).Update("next_cron_time", now)
	})
	return count, count == limit, err
}

// ResetTransGlobalCronTime makes one transaction due.
func (s *store) ResetTransGlobalCronTime(global *storage.TransGlobalStore) error {
	_, err := s.query(func(db *gorm.DB) *gorm.DB {
		return db.Table("trans_global").Where("id = ?", global.ID).Update("next_cron_time", time.Now())
	})
	return err
}
