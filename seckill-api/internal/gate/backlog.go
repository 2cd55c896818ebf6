package gate

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/jsonx"
)

// Waiting counts each shard's purchases that are admitted and not yet settled.
func (g *Gate) Waiting(ctx context.Context) (waiting [Shards]int64, err error) {
	replies, err := g.redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for i := range g.shards {
			pipe.HMGet(ctx, g.shards[i].queue, "waiting")
		}
		return nil
	})
	// One node of a cluster may be down, and the other shards must still move.
	for i, reply := range replies {
		if values := reply.(*redis.SliceCmd).Val(); len(values) > 0 {
			waiting[i] = number(values[0])
		}
	}
	return waiting, err
}

// OpenBatch is a batch that has been sealed and not yet finished.
type OpenBatch struct {
	Sealed
	// Stopped is the force-stopped transaction that the batch is parked for, or "".
	Stopped string
}

type storedBatch struct {
	First  int64  `json:"first"`
	Last   int64  `json:"last"`
	Parked string `json:"parked"`
}

func (g *Gate) storedBatches(ctx context.Context, number Shard) (map[string]storedBatch, error) {
	records, err := g.redis.HGetAll(ctx, g.shards[number].batches).Result()
	if err != nil {
		return nil, fmt.Errorf("list batches: %w", err)
	}
	batches := make(map[string]storedBatch, len(records))
	for gid, record := range records {
		var stored storedBatch
		if err := jsonx.Unmarshal([]byte(record), &stored); err != nil {
			return nil, err
		}
		batches[gid] = stored
	}
	return batches, nil
}

// entries reads a run of a shard's entries. It reports false if they have been settled.
func (g *Gate) entries(ctx context.Context, number Shard, first, last int64) (lots string, found bool, _ error) {
	var fields, texts []string
	for entry := first; entry <= last; entry++ {
		fields = append(fields, "e"+strconv.FormatInt(entry, 10))
	}
	values, err := g.redis.HMGet(ctx, g.shards[number].queue, fields...).Result()
	if err != nil || values[0] == nil {
		return "", false, err
	}
	for _, value := range values {
		entry, _ := value.(string)
		_, text, _ := strings.Cut(entry, " ")
		texts = append(texts, text)
	}
	return "[" + strings.Join(texts, ",") + "]", true, nil
}

// OpenBatches lists a shard's open batches.
func (g *Gate) OpenBatches(ctx context.Context, number Shard) (open []OpenBatch, _ error) {
	batches, err := g.storedBatches(ctx, number)
	if err != nil {
		return nil, err
	}
	for gid, stored := range batches {
		text, found, err := g.entries(ctx, number, stored.First, stored.Last)
		if err != nil {
			return nil, err
		}
		if found {
			lots, err := mergeLots(text)
			if err != nil {
				return nil, err
			}
			open = append(open, OpenBatch{Sealed: Sealed{Shard: number, GID: gid, Batch: lots}, Stopped: stored.Parked})
		}
	}
	return open, nil
}

// Oldest returns when a shard's oldest unsettled purchase was admitted, or the zero time if it has none.
func (g *Gate) Oldest(ctx context.Context, shard Shard) (time.Time, error) {
	// The head is read first: a batch sealed after that is at or above it.
	head, err := g.redis.HMGet(ctx, g.shards[shard].queue, "head").Result()
	if err != nil {
		return time.Time{}, err
	}
	batches, err := g.storedBatches(ctx, shard)
	if err != nil {
		return time.Time{}, err
	}
	oldest := number(head[0]) + 1
	for _, stored := range batches {
		oldest = min(oldest, stored.First)
	}
	text, found, err := g.entries(ctx, shard, oldest, oldest)
	if !found {
		return time.Time{}, err
	}
	lots, err := mergeLots(text)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(lots[0].At), nil
}
