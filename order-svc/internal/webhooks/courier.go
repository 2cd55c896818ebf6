package webhooks

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/order-svc/internal/events"
)

const (
	// pageSize bounds the events read at once. With this many held back, the courier reads no further.
	pageSize  = 1000
	pollEvery = 200 * time.Millisecond

	firstBackoff, maxBackoff = time.Second, time.Minute
)

// courier makes one webhook's deliveries. An event that the endpoint does not accept is held back, with the
// later events of its subject, and tried again on its own schedule. The other subjects' events go on.
type courier struct {
	*Webhooks
	name, lease string
	// progress is ahead of the stored one while the database does not answer. It is nil until the row has been read.
	progress *progress
	// outages counts the latest rounds in which the endpoint accepted nothing at all.
	outages int
	lost    bool
}

func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures-1, 10), maxBackoff) }

func (c *courier) deliver(ctx context.Context) {
	log := slog.With("work", "webhook "+c.name)
	for !c.lost && ctx.Err() == nil {
		var pause time.Duration
		_ = loop.Retry(ctx, log, func() (err error) { // it fails only when ctx ends
			pause, err = c.round(ctx)
			return err
		})
		_ = loop.Sleep(ctx, pause)
	}
}

// round sends the held events that are due and the next page of the log. It returns how long to wait before the next round.
func (c *courier) round(ctx context.Context) (time.Duration, error) {
	// Idle couriers wake at the same moments, and so share one look at the log.
	idle := time.Until(time.Now().Truncate(pollEvery).Add(pollEvery))
	head, err := c.log.Head(ctx)
	if err != nil || c.progress != nil && !c.progress.isDue() && !c.progress.canReadOn(head) {
		return idle, err
	}
	// The row is read after the head, so an event never goes by terms that were replaced before it happened.
	hook, found, err := c.read(ctx)
	if c.lost = err == nil && !found; !found {
		return 0, err
	}
	if c.progress == nil {
		c.progress = new(hook.Progress)
	}
	stored, missed, err := c.gather(ctx, hook, head)
	if err != nil {
		return 0, err
	}
	changes := map[string]any{}
	if missed {
		changes["missed_before"] = head.Now.Add(-events.Retention)
	}
	rendered, err := c.render(ctx, stored)
	if err != nil {
		return 0, err
	}
	result := send(ctx, hook, c.progress.chains(hook, stored, rendered))
	c.progress.Held = slices.DeleteFunc(c.progress.Held, func(held heldEvent) bool { return held.done })
	changes["progress"] = jsonx.Marshal(c.progress)
	if result.accepted > 0 {
		changes["last_delivered_at"], c.outages = time.Now(), 0
	}
	if result.lastError != "" {
		changes["last_error"] = result.lastError
	}
	// Saved even when ctx has ended, so that a restart repeats only what was in flight.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), rpc.Timeout)
	defer cancel()
	if err := c.own(saving).Updates(changes).Error; err != nil || result.accepted > 0 || !result.gaveUp {
		return 0, err
	}
	c.outages++
	return backoff(c.outages), nil
}

// gather adds the next page of the log to the held events, and returns those that can be sent now,
// in the log's order. It reports whether events have passed the retention undelivered.
func (c *courier) gather(ctx context.Context, hook webhook, head events.Head) (stored []events.Stored, missed bool, err error) {
	p := c.progress
	due, waiting := p.due()
	if stored, err = c.log.At(ctx, due); err != nil {
		return nil, false, err
	}
	if missed = len(stored) < len(due); missed {
		p.Held = slices.DeleteFunc(p.Held, func(held heldEvent) bool {
			return !waiting[held.Subject] && !slices.ContainsFunc(stored, func(event events.Stored) bool { return event.Place == held.Place })
		})
	}
	if !p.canReadOn(head) {
		return stored, missed, nil
	}
	hook.Progress = *p
	unread, next, skipped, err := c.readOn(ctx, hook, head, pageSize)
	if err != nil {
		return nil, false, err
	}
	p.Next = next
	for _, event := range unread {
		p.Held = append(p.Held, heldEvent{Place: event.Place, Subject: event.Subject, At: event.At})
		if !waiting[event.Subject] {
			stored = append(stored, event)
		}
	}
	return stored, missed || skipped, nil
}
