package audit

import (
	"context"
	"log/slog"
	"time"

	"seckill/internal/loop"
)

const verifyInterval = 500 * time.Millisecond

// Verify ends the transactions of a sale that lost their settler when Redis lost its data, and returns
// once none is left or running. It leaves force-stopped ones, and all other damage, for an operator.
//
// It scans the sale once and then follows only the suspects: the rebuild has raised the sale's
// epoch, so no transaction from before can take a hold after the scan.
func (a *Auditor) Verify(ctx context.Context, sale string) error {
	for {
		in, err := a.begin(ctx, sale)
		if err == nil {
			err = in.scan(ctx)
		}
		ended := 0
		for err == nil && len(in.suspects) > 0 {
			var now int
			now, err = in.endOrphans(ctx)
			if ended += now; err == nil && len(in.suspects) > 0 {
				err = loop.Sleep(ctx, verifyInterval)
			}
		}
		if err != nil || in.unexamined == 0 || ended == 0 {
			return err
		}
	}
}

// endOrphans keeps the suspects that need another look, and waits out any outage.
func (in *inspection) endOrphans(ctx context.Context) (ended int, _ error) {
	log := slog.With("work", "verification", "sale", in.sale.ID)
	err := loop.Retry(ctx, log, func() error {
		confirmed, open, err := in.confirm(ctx, in.suspects)
		if err != nil {
			return err
		}
		var orphans []damage
		for _, s := range confirmed {
			if s.fate == running {
				open = append(open, s)
			} else if s.fate != settling && s.diagnose().kind == kindOrphanHold {
				orphans = append(orphans, s.damage())
			}
		}
		if err := in.treat(ctx, orphans); err != nil {
			return err
		}
		for _, finding := range findings(orphans) {
			log.Info("ended a transaction that had lost its settler", "gid", finding.GID, "purchases", finding.Purchases)
		}
		in.suspects, ended = open, len(orphans)
		return nil
	})
	return ended, err
}
