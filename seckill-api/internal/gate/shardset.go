package gate

import (
	"context"
	"sync/atomic"
)

// ShardSet is a queue of shards that want a settler. Each is in it at most once, so they take turns.
type ShardSet struct {
	order   chan Shard
	members [Shards]atomic.Bool
}

func newShardSet() *ShardSet { return &ShardSet{order: make(chan Shard, Shards)} }

func (s *ShardSet) add(shard Shard) {
	if s.members[shard].CompareAndSwap(false, true) {
		s.order <- shard
	}
}

// Take waits for a shard. It reports false when ctx ends.
func (s *ShardSet) Take(ctx context.Context) (Shard, bool) {
	select {
	case shard := <-s.order:
		s.members[shard].Store(false)
		return shard, true
	case <-ctx.Done():
		return 0, false
	}
}
