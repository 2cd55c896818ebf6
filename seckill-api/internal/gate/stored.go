package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/jsonx"
)

var storedScript = script("stored")

// Stored reads the batch that was sealed under gid. It returns nil if there is none to settle.
func (g *Gate) Stored(ctx context.Context, number Shard, gid string) (*Sealed, error) {
	s := &g.shards[number]
	reply, err := storedScript.Run(ctx, g.redis, []string{s.queue, s.batches}, gid).StringSlice()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read batch %s: %w", gid, err)
	}
	lots, err := mergeLots(reply[1])
	return &Sealed{Shard: number, GID: gid, Batch: lots, Repair: reply[0] != ""}, err
}

// AwaitFinish returns when any process has finished the batch, or after patience.
func (g *Gate) AwaitFinish(ctx context.Context, sealed Sealed, patience time.Duration) error {
	s := &g.shards[sealed.Shard]
	watch := Watch{at: s.settlements.latest.Load()}
	record, err := g.redis.HGet(ctx, s.batches, sealed.GID).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil
	}
	var stored storedBatch
	if err == nil {
		err = jsonx.Unmarshal(record, &stored)
	}
	if err == nil {
		watch.Wait(ctx, Record{entry: stored.First}, patience)
	}
	return err
}
