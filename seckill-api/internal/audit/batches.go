package audit

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/seckill-api/internal/gate"
)

// A settler parks a stopped batch at its next look, so the audit can do without DTM's answer.
const askTimeout = time.Second

// rootOf returns the gid of the batch that a transaction is a part or a rerun of.
func rootOf(gid string) string {
	root, _, _ := strings.Cut(gid, ".")
	return root
}

// openBatches returns the open batches that have purchases of the sale, cut down to those, by gid.
func (in *inspection) openBatches(ctx context.Context) (map[string]gate.OpenBatch, error) {
	all, err := in.Gate.OpenBatches(ctx, gate.ShardOf(in.sale.ID))
	open := map[string]gate.OpenBatch{}
	for _, one := range all {
		one.Batch = one.Batch.Filter(func(lot *batch.Lot, _ *batch.Purchase) bool { return lot.Terms.Sale == in.sale.ID })
		if len(one.Batch) > 0 {
			open[one.GID] = one
		}
	}
	return open, err
}

// checkBatches sorts the open batches into those in flight and those that were force-stopped.
func (in *inspection) checkBatches(ctx context.Context) error {
	open, err := in.openBatches(ctx)
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for _, gid := range slices.Sorted(maps.Keys(open)) {
		stopped := open[gid].Stopped
		if stopped == "" {
			if transaction, err := in.DTM.Find(asking, gid); err == nil && transaction.ForceStopped() {
				stopped = gid
			}
		}
		if in.moving = true; stopped == "" {
			in.inFlight[gid] = true
		} else {
			in.damage = append(in.damage, damage{diagnosis: parked, gid: stopped, purchases: open[gid].Batch.IDs()})
		}
	}
	return err
}
