package settle

import (
	"context"
	"log/slog"
	"time"

	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
)

const maxLoggedIDs = 8

var (
	countOrdered = metrics.Settled.WithLabelValues("ordered")
	countFailed  = metrics.Settled.WithLabelValues("failed")
	countLost    = metrics.Settled.WithLabelValues("lost")
)

func (a *attempt) report(ctx context.Context, result gate.Result) {
	metrics.BatchSize.Observe(float64(a.Purchases.Len()))
	metrics.SettleTime.Observe(time.Since(a.began).Seconds())
	countOrdered.Add(float64(result.Ordered.Len()))
	countFailed.Add(float64(result.Failed.Len()))
	countLost.Add(float64(result.Lost.Len()))
	for lot, purchase := range result.Failed.All() {
		a.log.Info("purchase failed", "sale", lot.Terms.Sale, "purchase", purchase.ID, "reason", result.Reasons[purchase.ID])
	}
	for lot, purchase := range result.Lost.All() {
		a.log.Info("purchase lost with Redis's data", "sale", lot.Terms.Sale, "purchase", purchase.ID)
	}
	if a.log.Enabled(ctx, slog.LevelDebug) {
		for lot, purchase := range result.Ordered.All() {
			a.log.Debug("purchase ordered", "sale", lot.Terms.Sale, "purchase", purchase.ID)
		}
	}
}

func (a *attempt) reportStuck(progress gate.Progress) {
	ids := a.Purchases.IDs()
	a.log.Warn("purchases are stuck", "sale", a.Purchases[0].Terms.Sale, "count", len(ids),
		"purchases", ids[:min(len(ids), maxLoggedIDs)], "why", progress.Trouble)
}
