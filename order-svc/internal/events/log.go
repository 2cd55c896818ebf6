package events

import (
	"context"
	"embed"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/group"
	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
)

const (
	// Retention is how long an event is kept.
	Retention = 30 * 24 * time.Hour
	// maxRows bounds the rows that one transaction places or purges.
	maxRows     = 900
	maxReaders  = 4096
	tidyEvery   = 10 * time.Second
	headColumns = "last_position, purged_to, NOW(6) AS now"
)

//go:embed migrations
var migrations embed.FS

// Log reads the events, and gives them their positions.
type Log struct {
	db    *gorm.DB
	heads *group.Queue[rpc.None, Head]
}

// Head is where the log stands. Every row that gets a position later gets one above LastPosition.
type Head struct {
	LastPosition, PurgedTo int64
	// Now is the database's time.
	Now time.Time
}

// Start is the place of the oldest event that is kept.
func (h Head) Start() Place { return Place{Position: h.PurgedTo + 1} }

// End is the place after the newest event.
func (h Head) End() Place { return Place{Position: h.LastPosition + 1} }

// Open migrates db.
func Open(ctx context.Context, db *gorm.DB) (*Log, error) {
	l := &Log{db: db}
	l.heads = group.New(group.Config[rpc.None, Head]{
		Run: func(ctx context.Context, readers []*group.Member[rpc.None, Head]) error {
			head, err := l.advance(ctx)
			for _, reader := range readers {
				reader.Out = head
			}
			return err
		},
		IsOutage: func(error) bool { return true }, MaxSize: maxReaders, MaxWaiting: maxReaders, Timeout: rpc.Timeout,
	})
	return l, sqldb.Migrate(ctx, db, migrations, "event_migrations")
}

// eventsBy names the index for a statement, because the table can outgrow its statistics.
func eventsBy(db *gorm.DB, index string) *gorm.DB {
	return db.Table("events FORCE INDEX (" + index + ")")
}

// Head places every event that committed before the call, and returns where the log then stands.
func (l *Log) Head(ctx context.Context) (Head, error) { return l.heads.Do(ctx, rpc.None{}) }

func (l *Log) advance(ctx context.Context) (Head, error) {
	var state struct {
		Head
		More bool
	}
	err := l.db.WithContext(ctx).Table("event_log").
		Select(headColumns + ", EXISTS (SELECT 1 FROM events FORCE INDEX (by_position) WHERE position IS NULL) AS more").Take(&state).Error
	for err == nil && state.More {
		err = sqldb.Transact(ctx, l.db, func(tx *gorm.DB) (err error) {
			state.Head, state.More, err = place(tx)
			return err
		})
	}
	if err != nil {
		return Head{}, fmt.Errorf("place events: %w", err)
	}
	return state.Head, nil
}

// place gives positions to committed rows, in the order of their ids. Only one transaction does so at a time, so
// positions become visible in order, and writers never wait for it. A position is at least the time in microseconds.
// That lets a webhook replay from a time, and keeps readers' cursors good after a backup has been restored.
func place(tx *gorm.DB) (head Head, more bool, err error) {
	if head, err = lockHead(tx); err != nil {
		return head, false, err
	}
	var ids []int64
	if err := eventsBy(tx, "by_position").Where("position IS NULL").Order("id").Limit(maxRows).Pluck("id", &ids).Error; err != nil || len(ids) == 0 {
		return head, false, err
	}
	// The clock is read after the ids, so that no row's position is before its own time.
	if err := tx.Table("event_log").Select(headColumns).Take(&head).Error; err != nil {
		return head, false, err
	}
	offset := max(head.LastPosition+1, head.Now.UnixMicro()) - ids[0]
	head.LastPosition = offset + ids[len(ids)-1]
	if err := eventsBy(tx, "PRIMARY").Where("id IN ?", ids).Update("position", gorm.Expr("id + ?", offset)).Error; err != nil {
		return head, false, err
	}
	return head, len(ids) == maxRows, tx.Table("event_log").Where("id = 1").Update("last_position", head.LastPosition).Error
}

func lockHead(tx *gorm.DB) (head Head, err error) {
	err = tx.Table("event_log").Select(headColumns).Where("id = 1").Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&head).Error
	return head, err
}

// Run places the events that no reader has asked for, and removes those past the retention, until ctx ends.
func (l *Log) Run(ctx context.Context) {
	loop.Every(ctx, "event log", tidyEvery, nil, func(ctx context.Context) error {
		head, err := l.Head(ctx)
		if err != nil {
			return err
		}
		return l.Purge(ctx, head.Now.Add(-Retention))
	})
}

// Purge removes the events that were placed before a time.
func (l *Log) Purge(ctx context.Context, before time.Time) error {
	for {
		var positions []int64
		err := eventsBy(l.db.WithContext(ctx), "by_position").Where("position < ?", before.UnixMicro()).
			Order("position").Limit(maxRows).Pluck("position", &positions).Error
		if err != nil || len(positions) == 0 {
			return err
		}
		err = sqldb.Transact(ctx, l.db, func(tx *gorm.DB) error {
			last := positions[len(positions)-1]
			if err := tx.Table("event_log").Where("id = 1 AND purged_to < ?", last).Update("purged_to", last).Error; err != nil {
				return err
			}
			return sqldb.DeleteBy(tx, "events", "by_position", "position IN ?", positions)
		})
		if err != nil {
			return err
		}
	}
}
