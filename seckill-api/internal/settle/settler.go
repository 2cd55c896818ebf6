// Package settle turns queued purchases into global transactions. In Seata's words it is the TM.
package settle

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/purchase"
)

const (
	sweepInterval = 500 * time.Millisecond
	// A batch that takes longer than this is waiting for something, and must not keep the others from its lane.
	stallTime = time.Second
	// A shard may have this many open batches for each lane, which bounds what an outage leaves to recover.
	openPerLane = 2
)

// Settler seals batches and settles them. Any number of settlers may share the queues.
type Settler struct {
	gate   *gate.Gate
	flows  *purchase.Transactions
	ledger outcomes.Finder
	lanes  int
	name   string

	// ready has the shards with anything waiting, and behind those that have just filled a batch.
	ready, behind *shardSet
	running       sync.Map // the gids of the batches being settled here
	stalled       sync.WaitGroup

	// send carries a sealed batch to Settle, here or in another process.
	// If it fails, the batch's lease runs out and it is sent again.
	send func(context.Context, gate.Sealed) error
	// Suspect is told of each sale whose gate admitted what a database refused. Set it before Run.
	Suspect func(sale string)
}

// New returns a settler that runs lanes transactions at once.
func New(g *gate.Gate, flows *purchase.Transactions, books outcomes.Finder, lanes int) *Settler {
	s := &Settler{gate: g, flows: flows, ledger: books, lanes: lanes, name: rand.Text(), ready: newShardSet(), behind: newShardSet()}
	s.send, s.Suspect = s.settleHere, func(string) {}
	return s
}

// Wake has a lane look at a shard's queue.
func (s *Settler) Wake(shard gate.Shard) { s.ready.add(shard) }

// Run seals batches until ctx ends. What is unfinished then stays in Redis, for another settler.
func (s *Settler) Run(ctx context.Context) {
	var lanes sync.WaitGroup
	for lane := range s.lanes {
		// Every other lane is for backlogs only. If all took whatever came, batches would be half as large.
		shards := []*shardSet{s.ready, s.behind}[lane%2]
		lanes.Go(func() { s.runLane(ctx, shards) })
	}
	loop.Every(ctx, "sweep of the queues", sweepInterval, nil, s.sweep)
	lanes.Wait()
	s.stalled.Wait()
}

// runLane never waits to fill a batch. Batches grow by themselves, from what arrives while the lanes are busy.
func (s *Settler) runLane(ctx context.Context, shards *shardSet) {
	for {
		shard, ok := shards.take(ctx)
		if !ok {
			return
		}
		sealed, more, err := s.gate.Seal(ctx, shard, newGID(), openPerLane*s.lanes)
		if more {
			s.ready.add(shard)
			s.behind.add(shard)
		}
		if sealed != nil && err == nil {
			err = s.send(ctx, *sealed)
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("a batch is delayed", "shard", shard, "error", err)
		}
	}
}

func (s *Settler) settleHere(ctx context.Context, sealed gate.Sealed) error {
	done := make(chan struct{})
	s.stalled.Go(func() {
		defer close(done)
		_ = s.Settle(ctx, sealed) // it fails only if the batch is now another's
	})
	select {
	case <-done:
	case <-time.After(stallTime):
	}
	return nil
}

// sweep finds the work that no admission will wake a lane for: what a dead process has left.
func (s *Settler) sweep(ctx context.Context) error {
	waiting, err := s.gate.Waiting(ctx)
	var depth int64
	var age time.Duration
	for i, count := range waiting {
		if count == 0 {
			continue
		}
		s.Wake(gate.Shard(i))
		depth += count
		if oldest, _ := s.gate.Oldest(ctx, gate.Shard(i)); !oldest.IsZero() {
			age = max(age, time.Since(oldest))
		}
	}
	if err == nil {
		metrics.QueueDepth.Set(float64(depth))
		metrics.QueueAge.Set(age.Seconds())
	}
	return err
}

// newGID starts with the time, so that gids are appended to DTM's indexes and the barriers'.
// It is lower case, and so cannot spell a keyword of DTM's.
func newGID() string {
	return strconv.FormatInt(time.Now().UnixMilli(), 32) + "-" + strings.ToLower(rand.Text()[:12])
}
