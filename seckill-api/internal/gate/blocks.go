package gate

import (
	"context"
	"errors"
	"fmt"
	"math"

	"seckill/stock-svc/stockapi"
)

var blockScript = script("block")

func (s *store) blockedKey(shard Shard) string { return s.prefixes[shard] + "v2:blocked" }

// DeliverBlocks returns once every shard has the blocks that the stock database had when it was called.
func (s *Sales) DeliverBlocks(ctx context.Context) error {
	all := make([]Shard, Shards)
	for i := range all {
		all[i] = Shard(i)
	}
	return s.store.deliverBlocks(ctx, all...)
}

// deliverBlocks gives the shards' copies what they lack. A shard that fails holds up no other.
func (s *store) deliverBlocks(ctx context.Context, shards ...Shard) (failures error) {
	for args, isComplete := []any{0}, false; ; {
		calls := make([]call, len(shards))
		for i, shard := range shards {
			calls[i] = s.onShard(blockScript, shard, []string{s.blockedKey(shard)}, args...)
		}
		oldest, answered := int64(math.MaxInt64), []Shard{}
		for i, reply := range s.runAll(ctx, calls) {
			if seq, err := reply.Int64(); err != nil {
				failures = fmt.Errorf("deliver blocks: %w", err)
			} else {
				oldest, answered = min(oldest, seq), append(answered, shards[i])
			}
		}
		if shards = answered; len(shards) == 0 || isComplete && oldest >= args[len(args)-3].(int64) {
			return failures
		}
		changes, err := stockapi.BlocksSince.Call(ctx, s.Stock, oldest)
		if err != nil || len(changes) == 0 {
			return errors.Join(failures, err)
		}
		args, isComplete = []any{oldest}, len(changes) < stockapi.MaxBlockChanges
		for _, change := range changes {
			args = append(args, change.Seq, change.Digest, change.Blocked)
		}
	}
}
