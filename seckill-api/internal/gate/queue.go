package gate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
)

const (
	// Lease is how long a batch may go without a sign of life before any settler adopts it.
	Lease = 2 * time.Second
	// MaxOpenBatches is how many batches a route may have, stuck ones included, before it gets no new one.
	MaxOpenBatches = 256
)

var (
	sealScript     = script("seal", "queue")
	claimScript    = script("claim", "queue")
	progressScript = script("progress", "queue")

	// ErrTaken means that another settler has adopted the batch, or that it is parked.
	ErrTaken = errors.New("another settler is at work on the batch")
	// ErrGone means that the batch has been finished, or that Redis has lost it.
	ErrGone = errors.New("the batch is no longer open")
)

// Queue hands admitted purchases to settlers in batches, and takes their outcomes.
type Queue struct {
	store *store
	// Ready has the shards with anything to hand out, and Behind those that had more than one batch.
	Ready, Behind *ShardSet
	settlements   [Shards]settlements
	admissions    atomic.Uint64
}

func newQueue(s *store) *Queue {
	q := &Queue{store: s, Ready: newShardSet(), Behind: newShardSet()}
	for shard := range q.settlements {
		q.settlements[shard].latest.Store(newSettlement())
	}
	return q
}

// Wake has this process's settler look at a shard.
func (q *Queue) Wake(shard Shard) { q.Ready.add(shard) }

// Admissions rises whenever this process has added to a queue.
func (q *Queue) Admissions() uint64 { return q.admissions.Load() }

// Seal adopts a batch that is due, or else seals what is waiting under gid, in a route that has fewer than
// maxUnderWay batches that are not set aside. It returns nil if there is nothing to do.
func (q *Queue) Seal(ctx context.Context, shard Shard, gid string, maxUnderWay int) (*Batch, error) {
	reply, err := q.store.run(ctx, q.store.onShard(sealScript, shard, nil,
		gid, Lease.Milliseconds(), q.store.Batch, batch.MaxBytes, maxUnderWay, max(MaxOpenBatches, maxUnderWay))).Slice()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("seal: %w", err)
	}
	if reply[4] != "" {
		q.Ready.add(shard)
		q.Behind.add(shard)
	}
	sealed, err := parseBatch(shard, reply)
	sealed.Fresh = reply[3] != ""
	return &sealed, err
}

// Claim takes or renews a settler's lease on a batch. It reports whether the batch's route has too many to make more.
func (q *Queue) Claim(ctx context.Context, shard Shard, gid, settler string, lease time.Duration) (crowded bool, _ error) {
	open, err := q.store.run(ctx, q.store.onShard(claimScript, shard, nil, gid, settler, lease.Milliseconds())).Text()
	switch {
	case errors.Is(err, redis.Nil):
		return false, ErrGone
	case err == nil && open == "":
		return false, ErrTaken
	}
	return number(open) >= 2*MaxOpenBatches, err
}

// SetProgress records how a batch stands, unless someone has moved it out of the state that b has. It returns what is stored.
func (q *Queue) SetProgress(ctx context.Context, b Batch, progress Progress) (Progress, error) {
	stored, err := q.store.run(ctx, q.store.onShard(progressScript, b.Shard, nil, b.GID, string(b.State), jsonx.Marshal(progress))).Text()
	if errors.Is(err, redis.Nil) {
		return progress, ErrGone
	}
	var record batchRecord
	if err == nil {
		err = jsonx.Unmarshal([]byte(stored), &record)
	}
	if b.State == Parked {
		q.Wake(b.Shard)
	}
	return record.Progress, err
}

// Progress reads how a batch stands.
func (q *Queue) Progress(ctx context.Context, shard Shard, gid string) (Progress, error) {
	stored, err := q.store.Redis.HGet(ctx, q.store.keys[shard][batchesKey], gid).Bytes()
	if errors.Is(err, redis.Nil) {
		return Progress{}, ErrGone
	}
	var record batchRecord
	if err == nil {
		err = jsonx.Unmarshal(stored, &record)
	}
	return record.Progress, err
}
