// Package group is group commit: calls that arrive while one round trip to a server is under way share
// the next one, and with it the server's sync. A group takes what is waiting and never waits to fill,
// so a lone call is as fast as it would be without one.
package group

import (
	"context"
	"sync"
	"time"

	"seckill/internal/problem"
)

// ErrFull is the verdict on a call that finds too many others waiting. The call has had no effect.
var ErrFull = problem.New(problem.Unavailable, "too many requests are waiting; send the same request again")

// Member is one call in a group. Whoever runs the group sets Out or Err, which is the call's own verdict.
type Member[In, Out any] struct {
	In  In
	Out Out
	Err error

	caller context.Context //nolint:containedctx // a member is a call in progress
	keys   []string
	done   chan struct{}
}

// Config describes a queue. Run, MaxSize, MaxWaiting and Timeout are required.
type Config[In, Out any] struct {
	// Run does the work of a group, whose members are in order of arrival. An error or a panic means that the
	// group failed as a whole. Its halves are then run in turn, down to the member at fault, so a failed Run
	// must either have no effect or be safe to repeat.
	Run func(ctx context.Context, members []*Member[In, Out]) error
	// IsOutage recognises errors that no member can have caused. They fail the whole group at once.
	IsOutage func(error) bool
	// Keys names what a call touches. Calls that have a key in common run one after another in order
	// of arrival: never in one group, and never in two groups at once.
	Keys func(In) []string
	// Bytes measures a call, and MaxBytes bounds the sum in a group. A larger call runs alone.
	Bytes    func(In) int
	MaxBytes int
	// MaxSize bounds the members of a group, and MaxWaiting the calls that are not yet in one.
	MaxSize, MaxWaiting int
	// Lanes is how many groups may run at once. Fewer lanes make larger groups. Zero means one.
	Lanes int
	// Stagger is the least time between the starts of two groups that run at once. It keeps
	// the further lanes from taking each call as it comes.
	Stagger time.Duration
	// Timeout bounds a group together with its halves.
	Timeout time.Duration
}

// Queue sorts calls into groups. It has goroutines only while it has calls, so it needs no closing.
type Queue[In, Out any] struct {
	config Config[In, Out]

	mutex     sync.Mutex
	waiting   []*Member[In, Out]
	busyKeys  map[string]bool
	busyLanes int
	// nextStart is when a group may start beside one that is running, and alarm is set if one waits for that.
	nextStart time.Time
	alarm     *time.Timer
}

// New returns an empty queue.
func New[In, Out any](config Config[In, Out]) *Queue[In, Out] {
	config.Lanes = max(config.Lanes, 1)
	return &Queue[In, Out]{config: config, busyKeys: map[string]bool{}}
}

// Do runs one call in the next group that can take it, and returns its verdict. If ctx ends while
// the call waits, it is dropped. If ctx ends later, Do returns, and the call may still take effect.
func (q *Queue[In, Out]) Do(ctx context.Context, in In) (none Out, err error) {
	member := q.newMember(ctx, in)
	if err := q.add(member); err != nil {
		return none, err
	}
	select {
	case <-member.done:
		return member.Out, member.Err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// DoAll is Do for calls that have arrived together. It returns them in order, each with its verdict.
func (q *Queue[In, Out]) DoAll(ctx context.Context, ins []In) ([]*Member[In, Out], error) {
	members := make([]*Member[In, Out], len(ins))
	for i, in := range ins {
		members[i] = q.newMember(ctx, in)
	}
	if err := q.add(members...); err != nil {
		return nil, err
	}
	for _, member := range members {
		select {
		case <-member.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return members, nil
}

func (q *Queue[In, Out]) newMember(ctx context.Context, in In) *Member[In, Out] {
	member := &Member[In, Out]{In: in, caller: ctx, done: make(chan struct{})}
	if q.config.Keys != nil {
		member.keys = q.config.Keys(in)
	}
	return member
}

func (q *Queue[In, Out]) add(members ...*Member[In, Out]) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.waiting)+len(members) > q.config.MaxWaiting {
		return ErrFull
	}
	q.waiting = append(q.waiting, members...)
	q.openLane()
	return nil
}
