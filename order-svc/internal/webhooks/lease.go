package webhooks

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"gorm.io/gorm"

	"seckill/internal/loop"
	"seckill/internal/rpc"
)

const (
	claimEvery = time.Second
	renewEvery = 2 * time.Second
	isFree     = "lease_until IS NULL OR lease_until < NOW(3)"
)

// A process that dies keeps its webhooks from the others for this long.
var leaseEnd = gorm.Expr("NOW(3) + INTERVAL 7 SECOND")

// Operators choose the names, and there are at most orderapi.MaxWebhooks of them.
var (
	deliveries = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seckill_webhook_deliveries_total", Help: "Requests to a webhook's endpoint, by result: accepted or failed.",
	}, []string{"webhook", "result"})
	lagSeconds = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seckill_webhook_lag_seconds", Help: "Age of the oldest event that a webhook has yet to deliver.",
	}, []string{"webhook"})
	retrying = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seckill_webhook_retrying", Help: "Events that a webhook's endpoint has not accepted, and that are being tried again.",
	}, []string{"webhook"})
)

func (w *Webhooks) wakeUp() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run delivers to each webhook that no other process has, until ctx ends.
func (w *Webhooks) Run(ctx context.Context) {
	var couriers sync.WaitGroup
	defer couriers.Wait()
	loop.Every(ctx, "webhooks", claimEvery, w.wake, func(ctx context.Context) error {
		var names []string
		if err := w.db.WithContext(ctx).Model(&webhook{}).Where(isFree).Pluck("name", &names).Error; err != nil {
			return err
		}
		for _, name := range names {
			c := &courier{Webhooks: w, name: name, lease: rand.Text()}
			claim := w.db.WithContext(ctx).Model(&webhook{}).Where("name = ?", name).Where(isFree).
				Updates(map[string]any{"lease": c.lease, "lease_until": leaseEnd})
			if claim.Error != nil {
				return claim.Error
			}
			if claim.RowsAffected == 1 {
				couriers.Go(func() { c.run(ctx) })
			}
		}
		return nil
	})
}

// own selects the webhook's row for as long as the courier has its lease.
func (c *courier) own(ctx context.Context) *gorm.DB {
	return c.db.WithContext(ctx).Model(&webhook{}).Where("name = ? AND lease = ?", c.name, c.lease)
}

// run delivers until ctx ends, or the webhook is deleted or its lease is taken.
func (c *courier) run(ctx context.Context) {
	working, stop := context.WithCancel(ctx)
	defer stop()
	var renewing sync.WaitGroup
	renewing.Go(func() {
		loop.Every(working, "lease of webhook "+c.name, renewEvery, nil, func(ctx context.Context) error { return c.renew(ctx, stop) })
	})
	c.deliver(working)
	stop()
	renewing.Wait()
	lagSeconds.DeleteLabelValues(c.name)
	retrying.DeleteLabelValues(c.name)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rpc.Timeout)
	defer cancel()
	c.own(ctx).Update("lease_until", nil) // if this fails, the lease runs out
}

// renew also sets the gauges, so that they move while the courier waits for a slow endpoint.
func (c *courier) renew(ctx context.Context, stop func()) error {
	ctx, cancel := context.WithTimeout(ctx, rpc.Timeout)
	defer cancel()
	if err := c.own(ctx).Update("lease_until", leaseEnd).Error; err != nil {
		return err
	}
	hook, found, err := c.read(ctx)
	if err != nil {
		return err
	}
	if !found {
		stop()
		return nil
	}
	shown, err := c.withLag(ctx, hook)
	if err == nil {
		lagSeconds.WithLabelValues(c.name).Set(float64(shown.LagSeconds))
		retrying.WithLabelValues(c.name).Set(float64(shown.Retrying))
	}
	return err
}

func (c *courier) read(ctx context.Context) (hook webhook, found bool, err error) {
	result := c.own(ctx).Limit(1).Find(&hook)
	return hook, result.RowsAffected == 1, result.Error
}
