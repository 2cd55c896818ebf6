package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
)

var (
	backlogScript = script("backlog", "queue")
	batchesScript = script("batches", "queue")
	entriesScript = script("entries", "queue")
)

// Waiting counts each shard's purchases that are admitted and not yet settled.
// With an error, it still has the counts of the nodes that have answered.
func (q *Queue) Waiting(ctx context.Context) ([Shards]int64, error) {
	waiting, _, err := q.count(ctx)
	return waiting, err
}

func (q *Queue) count(ctx context.Context) (waiting [Shards]int64, unopened [Shards]bool, err error) {
	replies, err := q.store.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, keys := range q.store.keys {
			pipe.HMGet(ctx, keys[shardKey], "purchases", "epoch")
		}
		return nil
	})
	for shard, reply := range replies {
		if values := reply.(*redis.SliceCmd).Val(); len(values) > 0 {
			waiting[shard], unopened[shard] = number(values[0]), values[1] == nil
		}
	}
	return waiting, unopened, err
}

// Backlog returns the age of a shard's oldest unsettled purchase, and how many of its purchases are stuck.
func (q *Queue) Backlog(ctx context.Context, shard Shard) (age time.Duration, stuck int64, _ error) {
	reply, err := q.store.run(ctx, q.store.onShard(backlogScript, shard, nil)).Int64Slice()
	if err != nil {
		return 0, 0, fmt.Errorf("read the backlog: %w", err)
	}
	return time.Duration(reply[0]) * time.Millisecond, reply[1], nil
}

// Batch reads an open batch. Its error is ErrGone if there is none.
func (q *Queue) Batch(ctx context.Context, shard Shard, gid string) (Batch, error) {
	found, err := q.batches(ctx, shard, "one", gid)
	if err == nil && len(found) == 0 {
		return Batch{}, ErrGone
	}
	if err != nil {
		return Batch{}, err
	}
	return found[0], nil
}

// BatchesOf lists the open batches that have purchases of a sale, each cut down to those.
func (q *Queue) BatchesOf(ctx context.Context, sale string) ([]Batch, error) {
	all, err := q.batches(ctx, ShardOf(sale), "all")
	return cutDown(all, sale), err
}

// StuckBatchesOf is BatchesOf for the batches that are stuck.
func (q *Queue) StuckBatchesOf(ctx context.Context, sale string) ([]Batch, error) {
	stuck, err := q.batches(ctx, ShardOf(sale), "stuck")
	return cutDown(stuck, sale), err
}

func cutDown(batches []Batch, sale string) (kept []Batch) {
	for _, b := range batches {
		if b.Purchases = b.Purchases.OfSale(sale); len(b.Purchases) > 0 {
			kept = append(kept, b)
		}
	}
	return kept
}

func (q *Queue) batches(ctx context.Context, shard Shard, which ...any) ([]Batch, error) {
	replies, err := q.store.run(ctx, q.store.onShard(batchesScript, shard, nil, which...)).Slice()
	if err != nil {
		return nil, fmt.Errorf("read batches: %w", err)
	}
	found := make([]Batch, len(replies))
	for i := 0; i < len(found) && err == nil; i++ {
		found[i], err = parseBatch(shard, replies[i].([]any))
	}
	return found, err
}

// EachQueued visits every purchase of a sale that is in the queue from before the call until after it.
// It goes the way that purchases do, from the entries to the batches, so it may meet one twice but misses none.
func (q *Queue) EachQueued(ctx context.Context, sale string, visit func(batch.Batch) error) error {
	return q.eachInShard(ctx, ShardOf(sale), sale, func(purchases batch.Batch) error { return visit(purchases.OfSale(sale)) })
}

// EachInAnySale is EachQueued for all sales.
func (q *Queue) EachInAnySale(ctx context.Context, visit func(batch.Batch) error) error {
	waiting, unopened, err := q.count(ctx)
	for shard, count := range waiting {
		if unopened[shard] && err == nil { // It may have a queue of format 1.
			count, err = 1, q.store.openShard(ctx, Shard(shard))
		}
		if count != 0 && err == nil {
			err = q.eachInShard(ctx, Shard(shard), "", visit)
		}
	}
	return err
}

// eachInShard may leave out entries of other sales, if it is given one.
func (q *Queue) eachInShard(ctx context.Context, shard Shard, sale string, visit func(batch.Batch) error) error {
	for after, more := "", true; more; more = after != "" {
		reply, err := q.store.run(ctx, q.store.onShard(entriesScript, shard, nil, sale, after)).StringSlice()
		if err != nil {
			return fmt.Errorf("read the queue: %w", err)
		}
		lots, err := mergeLots(reply[1])
		if err == nil {
			err = visit(lots)
		}
		if err != nil {
			return err
		}
		after = reply[0]
	}
	open, err := q.batches(ctx, shard, "all")
	for i := 0; i < len(open) && err == nil; i++ {
		err = visit(open[i].Purchases)
	}
	return err
}

// StillQueued returns those of a sale's purchases that have no outcome in its gate. One that an operator has failed stays in its batch.
func (q *Queue) StillQueued(ctx context.Context, sale string, purchases batch.Batch) (batch.Batch, error) {
	var fields []string
	for _, purchase := range purchases.All() {
		fields = append(fields, purchaseField(purchase.ID, purchase.Buyer))
	}
	values, err := q.store.values(ctx, sale, fields)
	if err != nil {
		return nil, err
	}
	return purchases.Filter(func(*batch.Lot, *batch.Purchase) bool {
		record, _ := parseRecord("", values[0])
		values = values[1:]
		return record.Verdict != Ordered && record.Verdict != Failed
	}), nil
}
