package settle

import (
	"context"
	"sync/atomic"

	"seckill/seckill-api/internal/gate"
)

// shardSet is a queue of shards that want a lane. Each is in it at most once, so they take turns.
type shardSet struct {
	order   chan gate.Shard
	members [gate.Shards]atomic.Bool
}

func newShardSet() *shardSet { return &shardSet{order: make(chan gate.Shard, gate.Shards)} }

func (s *shardSet) add(shard gate.Shard) {
	if s.members[shard].CompareAndSwap(false, true) {
		s.order <- shard
	}
}

// take waits for a shard. It reports false when ctx ends.
func (s *shardSet) take(ctx context.Context) (gate.Shard, bool) {
	select {
	case shard := <-s.order:
		s.members[shard].Store(false)
		return shard, true
	case <-ctx.Done():
		return 0, false
	}
}
