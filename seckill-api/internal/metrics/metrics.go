// Package metrics declares the API role's Prometheus metrics. No label takes a value that a user chose.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The metrics.
var (
	Admissions = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_admissions_total", Help: "Purchase requests that reached the gate, by result: queued, replayed or the refusal's code.",
	}, []string{"result"})
	QueueDepth = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_queue_depth", Help: "Purchases admitted and not yet settled, in all shards.",
	})
	QueueAge = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_queue_age_seconds", Help: "Age of the oldest purchase that is not yet settled.",
	})
	Stuck = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_purchases_stuck", Help: "Purchases in batches that have made no progress for some seconds.",
	})
	BatchSize = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "seckill_batch_size", Help: "Purchases in a settled batch.", Buckets: prometheus.ExponentialBuckets(1, 4, 6),
	})
	SettleTime = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "seckill_settle_seconds", Help: "Time from taking up a batch to finishing it.", Buckets: prometheus.ExponentialBuckets(0.005, 2, 14),
	})
	Settled = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_purchases_settled_total", Help: "Purchases that have ended, by outcome: ordered, failed or lost.",
	}, []string{"outcome"})
	Compensations = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_compensations_total", Help: "Global transactions that were rolled back, by mode and cause: refused or interrupted.",
	}, []string{"mode", "cause"})
	RelayLag = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_relay_lag_seconds", Help: "Time since the relay last found nothing owed.",
	})
	Rebuilds = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_gate_rebuilds_total", Help: "Gates rebuilt from the stock database.",
	})
)
