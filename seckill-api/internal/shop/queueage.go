package shop

import (
	"context"
	"time"

	"seckill/seckill-api/internal/gate"
)

// QueueAge returns the age of the oldest purchase that is queued in any shard.
func (s *Shop) QueueAge(ctx context.Context) (oldest time.Duration, _ error) {
	for shard := range gate.Shard(gate.Shards) {
		age, _, err := s.gates.Queue.Backlog(ctx, shard)
		if err != nil {
			return 0, err
		}
		oldest = max(oldest, age)
	}
	return oldest, nil
}
