package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
)

// Lease is how long a batch may go without a sign of life before any settler adopts it.
const Lease = 2 * time.Second

var sealScript, batchScript = script("seal"), script("batch")

// Sealed is a batch whose members and gid are stored in Redis, and so can never change.
type Sealed struct {
	Shard Shard       `json:"shard"`
	GID   string      `json:"gid"`
	Batch batch.Batch `json:"batch"`
	// Fresh is set only in the hands of the batch's sealer, who knows that DTM has not heard of it.
	Fresh bool `json:"-"`
	// Repair is an operator's leave to take up a transaction that was force-stopped.
	Repair bool `json:"repair,omitzero"`
}

// Seal adopts an abandoned batch, or else seals what is waiting under gid, unless the shard has maxOpen batches.
// It returns nil if there is nothing to do, and more if a second call may find work.
func (g *Gate) Seal(ctx context.Context, number Shard, gid string, maxOpen int) (_ *Sealed, more bool, _ error) {
	s := &g.shards[number]
	reply, err := sealScript.Run(ctx, g.redis, []string{s.queue, s.batches}, gid, g.config.Batch, batch.MaxBytes, maxOpen, Lease.Milliseconds()).StringSlice()
	if errors.Is(err, redis.Nil) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("seal: %w", err)
	}
	lots, err := mergeLots(reply[4])
	return &Sealed{Shard: number, GID: reply[0], Batch: lots, Fresh: reply[1] == "new", Repair: reply[2] != ""}, reply[3] != "", err
}

// mergeLots joins the lots that have the same terms: each call of the gate makes its own.
func mergeLots(encoded string) (merged batch.Batch, _ error) {
	var lots batch.Batch
	if err := jsonx.Unmarshal([]byte(encoded), &lots); err != nil {
		return nil, fmt.Errorf("read a queue entry: %w", err)
	}
	places := map[string]int{}
	for _, lot := range lots {
		if at, seen := places[string(jsonx.Marshal(lot.Terms))]; seen {
			merged[at].Purchases = append(merged[at].Purchases, lot.Purchases...)
		} else {
			places[string(jsonx.Marshal(lot.Terms))] = len(merged)
			merged = append(merged, lot)
		}
	}
	return merged, nil
}

func (g *Gate) changeBatch(ctx context.Context, number Shard, gid, action, argument string) (bool, error) {
	s := &g.shards[number]
	return batchScript.Run(ctx, g.redis, []string{s.queue, s.batches}, gid, action, argument, Lease.Milliseconds()).Bool()
}

// Claim renews owner's lease on a batch. It reports false if another settler has adopted it.
func (g *Gate) Claim(ctx context.Context, sealed Sealed, owner string) (bool, error) {
	return g.changeBatch(ctx, sealed.Shard, sealed.GID, "claim", owner)
}

// Park sets a batch aside, because one of its transactions was force-stopped. Its purchases stay queued.
func (g *Gate) Park(ctx context.Context, sealed Sealed, stoppedGID string) error {
	_, err := g.changeBatch(ctx, sealed.Shard, sealed.GID, "park", stoppedGID)
	return err
}

// Unpark lets a settler adopt a parked batch and conclude its stopped transaction.
func (g *Gate) Unpark(ctx context.Context, number Shard, gid string) error {
	_, err := g.changeBatch(ctx, number, gid, "repair", "")
	g.Admitted(number)
	return err
}
