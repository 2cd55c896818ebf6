// Package settle turns queued purchases into global transactions. In Seata's words it is the TM.
//
// A batch is exactly one transaction. When that has ended, each of its purchases either has an outcome or
// goes on in a successor batch, which is smaller or tries the same again. settle.go follows one batch to
// the end of its transaction, and result.go decides what comes next.
package settle

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
)

const (
	sweepInterval = 500 * time.Millisecond
	// A batch that takes longer than this is waiting for something, and must not keep the others from its lane.
	lanePatience = time.Second
	// A route may have this many batches under way for each lane, which bounds what an outage leaves to recover.
	batchesPerLane = 2
	// Each sale or variant in a batch costs the databases and the gate as much as several purchases do. So while
	// purchases keep coming, a lane rests after a batch with many, and the next has more purchases for each.
	// The lanes for backlogs never rest.
	restPerLot, maxRest = time.Millisecond, 60 * time.Millisecond
)

// Carrier takes a sealed batch to Settle, here or in another process, without waiting for the outcome.
// If it fails, the batch's lease runs out and it is sealed again. done returns when the batch has ended, or after a while.
type Carrier func(context.Context, gate.Batch) (done func(patience time.Duration), _ error)

// Lanes seals batches and hands them to a carrier. Any number of processes may share the queues.
type Lanes struct {
	settler *Settler
	carry   Carrier
	count   int
}

// NewLanes returns count lanes, each of which has one batch under way at a time.
func NewLanes(settler *Settler, carry Carrier, count int) *Lanes {
	return &Lanes{settler: settler, carry: carry, count: count}
}

// Run seals batches until ctx ends. What is unfinished then stays in Redis, for another settler.
func (l *Lanes) Run(ctx context.Context) {
	queue := l.settler.queue
	var lanes sync.WaitGroup
	for lane := range l.count {
		// Every other lane is for backlogs only. If all took whatever came, batches would be half as large.
		shards := []*gate.ShardSet{queue.Ready, queue.Behind}[lane%2]
		lanes.Go(func() { l.runLane(ctx, shards) })
	}
	loop.Every(ctx, "sweep of the queues", sweepInterval, nil, l.sweep)
	lanes.Wait()
	l.settler.background.Wait()
}

// runLane never waits for a batch to fill. Batches grow by themselves, from what arrives while the lanes are busy or rest.
func (l *Lanes) runLane(ctx context.Context, shards *gate.ShardSet) {
	for {
		shard, ok := shards.Take(ctx)
		if !ok {
			return
		}
		queue := l.settler.queue
		admitted := queue.Admissions()
		lots, err := l.sendNext(ctx, shard)
		if err != nil && ctx.Err() == nil {
			slog.Warn("a batch is delayed", "shard", shard, "error", err)
		}
		if lots > 1 && shards == queue.Ready && queue.Admissions() != admitted {
			_ = loop.Sleep(ctx, min(time.Duration(lots)*restPerLot, maxRest)) // Take sees ctx too
		}
	}
}

func (l *Lanes) sendNext(ctx context.Context, shard gate.Shard) (lots int, _ error) {
	sealed, err := l.settler.queue.Seal(ctx, shard, newGID(), batchesPerLane*l.count)
	if sealed == nil || err != nil {
		return 0, err
	}
	done, err := l.carry(ctx, *sealed)
	// A lane that did not wait would seal each purchase as it arrives, and batches would never grow. But it
	// waits neither for an added branch nor for a recovery, since purchases that need neither are behind it.
	if err == nil && sealed.Fresh && !l.settler.usesAddedBranch(sealed.Purchases) {
		done(lanePatience)
		lots = len(sealed.Purchases)
	}
	return lots, err
}

// sweep finds the work that no admission will wake a lane for: what a dead process has left, and what has become due.
func (l *Lanes) sweep(ctx context.Context) error {
	queue := l.settler.queue
	waiting, err := queue.Waiting(ctx)
	var depth, stuck int64
	var oldest time.Duration
	for shard, count := range waiting {
		if count != 0 {
			queue.Wake(gate.Shard(shard))
			age, stuckHere, _ := queue.Backlog(ctx, gate.Shard(shard))
			depth, stuck, oldest = depth+count, stuck+stuckHere, max(oldest, age)
		}
	}
	if err == nil {
		metrics.QueueDepth.Set(float64(depth))
		metrics.QueueAge.Set(oldest.Seconds())
		metrics.Stuck.Set(float64(stuck))
	}
	return err
}
