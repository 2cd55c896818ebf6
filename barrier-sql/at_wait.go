package barrier

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gorm.io/gorm"

	"seckill/barrier-sql/internal/undolog"
	"seckill/internal/sqldb"
)

const (
	// lockPatience is half a transaction's default timeout. It also ends a deadlock between global transactions.
	lockPatience = 5 * time.Second
	// lockPoll is how soon a lock is seen to be free when another instance has freed it.
	lockPoll = 20 * time.Millisecond
)

// pastLocks runs a local transaction until it meets no global lock. It waits with the transaction
// rolled back: if it kept the row locked, it would block the holder's rollback, and so itself.
func (g *Guard) pastLocks(ctx context.Context, work func(tx *gorm.DB) error) error {
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lines, key, leave := &g.global.lockLine, "", func() {}
	defer func() { leave() }()
	for {
		err := sqldb.Transact(ctx, g.db, work)
		locked, met := errors.AsType[*undolog.LockedError](err)
		if !met {
			return err
		}
		if locked.Key != key {
			leave()
			key, leave = locked.Key, lines.join(waiting, locked.Key)
		}
		if g.awaitFree(waiting, key) != nil {
			return fmt.Errorf("%w: %w", ErrLocked, locked)
		}
	}
}

func (g *Guard) awaitFree(ctx context.Context, key string) error {
	for ctx.Err() == nil {
		freed := g.global.lockLine.freed()
		var held int64
		if err := g.db.WithContext(ctx).Table("global_locks").Where("lock_key = ?", key).Count(&held).Error; err != nil || held == 0 {
			return err
		}
		select {
		case <-freed:
		case <-time.After(lockPoll):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// lockLines has a line for each global lock that is waited for. Only the first in line tries again,
// so a hot row costs one attempt for each commit, and not one for each waiter.
type lockLines struct {
	mutex sync.Mutex
	// last has, for each lock, the channel that is closed once all who are now in its line have left.
	last   map[string]chan struct{}
	signal chan struct{}
}

// join returns when the caller is first in line, or ctx has ended.
func (l *lockLines) join(ctx context.Context, key string) (leave func()) {
	l.mutex.Lock()
	if l.last == nil {
		l.last = map[string]chan struct{}{}
	}
	ahead, mine := l.last[key], make(chan struct{})
	l.last[key] = mine
	l.mutex.Unlock()
	if ahead != nil {
		select {
		case <-ahead:
		case <-ctx.Done():
		}
	}
	return func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if l.last[key] == mine {
			delete(l.last, key)
		}
		close(mine)
	}
}

// freed returns a channel that is closed when this process next frees any global lock.
func (l *lockLines) freed() <-chan struct{} {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.signal == nil {
		l.signal = make(chan struct{})
	}
	return l.signal
}

func (l *lockLines) wake() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.signal != nil {
		close(l.signal)
		l.signal = nil
	}
}
