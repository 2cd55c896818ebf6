package settle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
)

const (
	maxGIDLength = 100
	rerunPause   = time.Second
)

// work is the settling of one batch, as a tree of transactions. Each child's gid and members follow
// from its parent's outcome, which never changes. So whoever adopts the batch walks the same tree,
// and a gid never gets a second payload.
type work struct {
	*Settler
	sealed gate.Sealed
	result gate.Result
}

// forceStopped is the gid of a transaction that an operator has stopped.
type forceStopped string

func (f forceStopped) Error() string { return string(f) + " was force-stopped" }

func (w *work) run(ctx context.Context) error {
	all, mode := w.sealed.Batch, w.sealed.Batch[0].Terms.Mode
	for _, lot := range all {
		if lot.Terms.Mode != mode {
			return w.split(ctx, w.sealed.GID, all, func(lot *batch.Lot, _ *batch.Purchase) bool { return lot.Terms.Mode == batch.TCC })
		}
	}
	return w.transact(ctx, w.sealed.GID, all)
}

// transact runs purchases as one transaction and, if that is rolled back, as smaller ones until only those at fault are left.
func (w *work) transact(ctx context.Context, gid string, purchases batch.Batch) error {
	if len(purchases) > 1 && len(jsonx.Marshal(purchases)) > batch.MaxBytes { // a single lot always fits
		return w.halve(ctx, gid, purchases)
	}
	outcome, err := w.outcomeOf(ctx, gid, purchases)
	if err != nil || outcome.Result == flow.Committed {
		return err
	}
	mode := string(purchases[0].Terms.Mode)
	if outcome.Result == flow.Interrupted {
		metrics.Compensations.WithLabelValues(mode, "interrupted").Inc()
		return w.rerun(ctx, gid, purchases, outcome.Ended)
	}
	metrics.Compensations.WithLabelValues(mode, "refused").Inc()
	refusal := outcome.Refusal
	isNamed := func(_ *batch.Lot, purchase *batch.Purchase) bool {
		_, named := refusal[purchase.ID]
		return named
	}
	switch named := purchases.Filter(isNamed).Len(); {
	case named == purchases.Len() || purchases.Len() == 1:
		return w.refused(ctx, gid, purchases, refusal)
	case named == 0:
		return w.halve(ctx, gid, purchases)
	default:
		// The named get another try, last: if one of the others fails after all, its units may serve them.
		return w.split(ctx, gid, purchases, isNamed)
	}
}

// split runs two children in turn: the purchases that isSecond passes over, and then those that it picks.
func (w *work) split(ctx context.Context, gid string, purchases batch.Batch, isSecond func(*batch.Lot, *batch.Purchase) bool) error {
	first := purchases.Filter(func(lot *batch.Lot, purchase *batch.Purchase) bool { return !isSecond(lot, purchase) })
	if err := w.transact(ctx, child(gid, "a"), first); err != nil {
		return err
	}
	return w.transact(ctx, child(gid, "b"), purchases.Filter(isSecond))
}

// halve goes by position, not by id: after Redis has lost a key, a batch can hold one purchase twice.
func (w *work) halve(ctx context.Context, gid string, purchases batch.Batch) error {
	if purchases.Len() == 1 {
		return w.rerun(ctx, gid, purchases, time.Now())
	}
	second, firstHalf := map[*batch.Purchase]bool{}, purchases.Len()/2
	for _, purchase := range purchases.All() {
		second[purchase] = len(second) >= firstHalf
	}
	return w.split(ctx, gid, purchases, func(_ *batch.Lot, purchase *batch.Purchase) bool { return second[purchase] })
}

// rerun runs the same purchases again. From the second time on it pauses, so that an outage does not fill DTM with attempts.
func (w *work) rerun(ctx context.Context, gid string, purchases batch.Batch, ended time.Time) error {
	if strings.HasSuffix(gid, ".r") {
		if err := loop.Sleep(ctx, min(time.Until(ended.Add(rerunPause)), rerunPause)); err != nil {
			return err
		}
	}
	return w.transact(ctx, child(gid, "r"), purchases)
}

func (w *work) outcomeOf(ctx context.Context, gid string, purchases batch.Batch) (outcome flow.Outcome, err error) {
	if w.sealed.Fresh && gid == w.sealed.GID && w.flows.Start(ctx, gid, purchases) == nil {
		return flow.Outcome{Result: flow.Committed}, nil
	}
	var stopped error
	err = loop.Retry(ctx, slog.With("gid", gid), func() (err error) {
		outcome, err = w.flows.Advance(ctx, gid, purchases)
		switch {
		case !errors.Is(err, flow.ErrForceStopped):
		case w.sealed.Repair:
			outcome, err = w.flows.Conclude(ctx, gid)
		default:
			stopped, err = forceStopped(gid), nil
		}
		return err
	})
	return outcome, errors.Join(err, stopped)
}

// child names a part of a transaction, or a rerun of it. A long path is folded into a hash, to fit DTM's column.
func child(gid, part string) string {
	if len(gid) > maxGIDLength {
		root, _, _ := strings.Cut(gid, ".")
		path := sha256.Sum256([]byte(gid))
		gid = root + "." + hex.EncodeToString(path[:10])
	}
	return gid + "." + part
}
