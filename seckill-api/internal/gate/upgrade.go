package gate

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
)

// This file reads what format 1 has left in Redis. Its queues are moved. Its gates are built again from
// the stock database, and then searched for the one thing that only they know: stranded purchases.

var upgradeScript = script("upgrade", "queue")

// In format 1, a purchase without a verdict was taken for ordered once its entry had left the queue.
var (
	oldPurchaseField     = regexp.MustCompile(`(?s)^p([0-9a-v]{24})(.*)$`)
	oldRecordSansVerdict = regexp.MustCompile(`^\d+\|(\d+)\|([^|]*)\|(\d+)\|[^|]*\|\d+\|$`)
)

func (s *store) oldGateKey(sale string) string { return s.prefixes[ShardOf(sale)] + "gate:" + sale }

// openShard creates a shard, with whatever format 1 has queued in it.
func (s *store) openShard(ctx context.Context, shard Shard) error {
	upgrade := s.onShard(upgradeScript, shard, []string{s.prefixes[shard] + "queue", s.prefixes[shard] + "batches"})
	for {
		if done, err := s.run(ctx, upgrade).Bool(); err != nil {
			return fmt.Errorf("open shard %d: %w", shard, err)
		} else if done {
			return nil
		}
	}
}

// adoptOldGate keeps the stranded purchases of a sale's old gate, and deletes it.
func (c *comparison) adoptOldGate(ctx context.Context) error {
	var stranded []correction
	found := false
	err := c.store.eachField(ctx, c.store.oldGateKey(c.sale), func(field, value string) {
		found = true
		name := oldPurchaseField.FindStringSubmatch(field)
		if name == nil {
			return
		}
		field = purchaseField(name[1], name[2])
		if c.inQueue.has(field) || c.inSnapshot.has(field) {
			return
		}
		if old := oldRecordSansVerdict.FindStringSubmatch(value); old != nil {
			record := Record{Verdict: Stranded, Quantity: int(number(old[1])), Hash: old[2], At: number(old[3])}
			stranded = append(stranded, correction{field: field, new: record.encode()})
			slog.Warn("a purchase was admitted and is in no queue; its units go back on sale", "sale", c.sale, "purchase", name[1])
		}
	}, func() error {
		defer func() { stranded = nil }()
		return c.apply(ctx, stranded)
	})
	if err != nil || !found {
		return err
	}
	return c.store.Redis.Unlink(ctx, c.store.oldGateKey(c.sale)).Err()
}

// Upgrade builds a sale's gate now if it still has one of format 1. Otherwise that waits for the reconciler's next round.
func (r *Rebuilder) Upgrade(ctx context.Context, sale string) error {
	if found, err := r.store.Redis.Exists(ctx, r.store.oldGateKey(sale)).Result(); found == 0 || err != nil {
		return err
	}
	return r.MakeReady(ctx, sale)
}
