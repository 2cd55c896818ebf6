package group

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"
)

var errPanic = errors.New("panic in a group")

// openLane starts a goroutine for the waiting calls, if a lane is free. The caller holds the mutex.
func (q *Queue[In, Out]) openLane() {
	if len(q.waiting) == 0 || q.busyLanes == q.config.Lanes || q.busyLanes > 0 && q.postpone() {
		return
	}
	q.busyLanes++
	q.nextStart = time.Now().Add(q.config.Stagger)
	go func() {
		for members := q.next(nil); len(members) > 0; members = q.next(members) {
			ctx, cancel := context.WithTimeout(context.Background(), q.config.Timeout)
			q.settle(ctx, members)
			cancel()
		}
	}()
}

// postpone reports whether it is too soon to start a group beside another, and if so looks again later.
// The caller holds the mutex.
func (q *Queue[In, Out]) postpone() bool {
	left := time.Until(q.nextStart)
	if left > 0 && q.alarm == nil {
		q.alarm = time.AfterFunc(left, func() {
			q.mutex.Lock()
			defer q.mutex.Unlock()
			q.alarm = nil
			q.openLane()
		})
	}
	return left > 0
}

// next frees the keys of a lane's last group and returns its next one. With none to run, it frees the lane.
func (q *Queue[In, Out]) next(finished []*Member[In, Out]) []*Member[In, Out] {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, member := range finished {
		for _, key := range member.keys {
			delete(q.busyKeys, key)
		}
	}
	var members []*Member[In, Out]
	if finished == nil || q.busyLanes == 1 || !q.postpone() {
		members = q.take()
	}
	if len(members) == 0 {
		q.busyLanes--
	} else {
		q.nextStart = time.Now().Add(q.config.Stagger)
		q.openLane()
	}
	return members
}

// take removes a group from the waiting calls. The caller holds the mutex.
func (q *Queue[In, Out]) take() []*Member[In, Out] {
	members := make([]*Member[In, Out], 0, min(len(q.waiting), q.config.MaxSize))
	// A call that has to wait for one of its keys must not be overtaken on another.
	reserved := map[string]bool{}
	isTaken := func(key string) bool { return q.busyKeys[key] || reserved[key] }
	bytes, full := 0, false
	q.waiting = slices.DeleteFunc(q.waiting, func(member *Member[In, Out]) bool {
		switch {
		case full:
			return false
		case member.caller.Err() != nil:
			return true
		case slices.ContainsFunc(member.keys, isTaken):
			for _, key := range member.keys {
				reserved[key] = true
			}
			return false
		}
		if q.config.Bytes != nil {
			bytes += q.config.Bytes(member.In)
			if full = bytes > q.config.MaxBytes && len(members) > 0; full {
				return false
			}
		}
		for _, key := range member.keys {
			q.busyKeys[key] = true
		}
		members = append(members, member)
		full = len(members) == q.config.MaxSize
		return true
	})
	return members
}

// settle gives each member its verdict. A group that fails is halved until the fault has one owner.
func (q *Queue[In, Out]) settle(ctx context.Context, members []*Member[In, Out]) {
	if err := q.run(ctx, members); err != nil {
		isOutage := ctx.Err() != nil || !errors.Is(err, errPanic) && q.config.IsOutage != nil && q.config.IsOutage(err)
		if len(members) > 1 && !isOutage {
			setVerdicts(members, nil)
			q.settle(ctx, members[:len(members)/2])
			q.settle(ctx, members[len(members)/2:])
			return
		}
		setVerdicts(members, err)
	}
	for _, member := range members {
		close(member.done)
	}
}

// run turns a panic into an error, as an HTTP server would have done for a call that ran by itself.
func (q *Queue[In, Out]) run(ctx context.Context, members []*Member[In, Out]) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	return q.config.Run(ctx, members)
}

// setVerdicts overwrites whatever a failed run had decided.
func setVerdicts[In, Out any](members []*Member[In, Out], err error) {
	var none Out
	for _, member := range members {
		member.Out, member.Err = none, err
	}
}
