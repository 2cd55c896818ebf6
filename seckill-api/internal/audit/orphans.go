package audit

import (
	"context"
	"log/slog"
	"time"
)

// orphanSearch is what is left to follow of one scan for orphans.
type orphanSearch struct {
	mark string
	*inspection
}

// EndOrphans ends the transactions of a sale that lost their settler when Redis lost its data. It reports false while one
// of them is still running, and is then to be called again. It leaves force-stopped ones, and all other damage, for an operator.
//
// It scans the sale once for each mark of the gate, and then follows only the suspects. A hold that
// comes after the scan is unknown to the gate, and the rebuild that finds it sets a new mark.
func (a *Auditor) EndOrphans(ctx context.Context, sale, mark string) (done bool, err error) {
	earlier, _ := a.orphanSearches.LoadAndDelete(sale)
	search, _ := earlier.(orphanSearch)
	if search.mark != mark {
		search.mark = mark
		if search.inspection, err = a.begin(ctx, sale); err == nil {
			err = search.scan(ctx)
		}
		if err != nil {
			return false, err
		}
	}
	ended, err := search.endOrphans(ctx)
	if err != nil || len(search.suspects) > 0 {
		a.orphanSearches.Store(sale, search)
		return false, err
	}
	return search.unexamined == 0 || ended == 0, nil
}

// endOrphans keeps the suspects that need another look.
func (in *inspection) endOrphans(ctx context.Context) (ended int, _ error) {
	confirmed, open, err := in.confirm(ctx, in.suspects)
	if err != nil {
		return 0, err
	}
	var orphans []damage
	runningSince := map[string]time.Time{}
	for _, s := range confirmed {
		if s.fate == running {
			open, runningSince[s.halfDone()] = append(open, s), time.UnixMilli(s.hold.At)
		} else if s.fate != settling && s.diagnose().kind == kindOrphanHold {
			orphans = append(orphans, s.damage())
		}
	}
	for gid, began := range runningSince {
		if err := in.Settler.StopIfAtAddedBranch(ctx, gid, began); err != nil {
			return 0, err
		}
	}
	if err := in.treat(ctx, orphans); err != nil {
		in.stubbornOrphans.Store(in.sale.ID, true)
		return 0, err
	}
	in.stubbornOrphans.Delete(in.sale.ID)
	for _, finding := range findings(orphans) {
		slog.Info("ended a transaction that had lost its settler", "sale", in.sale.ID, "gid", finding.GID, "purchases", finding.Purchases)
	}
	in.suspects = open
	return len(orphans), nil
}
