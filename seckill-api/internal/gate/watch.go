package gate

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// settlement is a link in the chain of a shard's finished batches. Its fields are set before done is closed.
type settlement struct {
	done chan struct{}
	gid  string
	// The purchases that have ended were admitted from first to last, in Unix milliseconds.
	first, last int64
	next        *settlement
}

func newSettlement() *settlement { return &settlement{done: make(chan struct{})} }

type settlements struct{ latest atomic.Pointer[settlement] }

func (q *Queue) channel() string { return q.store.Prefix + ":settled" }

const announcementFormat = "%d %d %d %q"

func announcement(shard Shard, first, last int64, gid string) string {
	return fmt.Sprintf(announcementFormat, shard, first, last, gid)
}

// listen hears of the batches that any process finishes.
func (q *Queue) listen(ctx context.Context) {
	subscription := q.store.Redis.Subscribe(ctx, q.channel())
	context.AfterFunc(ctx, func() { _ = subscription.Close() })
	for message := range subscription.Channel() {
		var shard uint
		var heard settlement
		if _, err := fmt.Sscanf(message.Payload, announcementFormat, &shard, &heard.first, &heard.last, &heard.gid); err != nil || shard >= Shards {
			continue
		}
		next := newSettlement()
		settled := q.settlements[shard].latest.Swap(next)
		settled.gid, settled.first, settled.last, settled.next = heard.gid, heard.first, heard.last, next
		close(settled.done)
	}
}

// Watch follows the batches of a shard. Take it before reading a purchase, and no settlement is missed.
type Watch struct{ at *settlement }

// Watch starts a watch at this moment.
func (q *Queue) Watch(shard Shard) Watch { return Watch{at: q.settlements[shard].latest.Load()} }

// Wait returns when the purchase of record may have ended, or after patience: a message can be lost.
func (w *Watch) Wait(ctx context.Context, record Record, patience time.Duration) {
	w.waitFor(ctx, patience, func(s *settlement) bool { return s.first <= record.At && record.At <= s.last })
}

// WaitForBatch returns when any process has finished a batch, or after patience.
func (w *Watch) WaitForBatch(ctx context.Context, gid string, patience time.Duration) {
	w.waitFor(ctx, patience, func(s *settlement) bool { return s.gid == gid })
}

func (w *Watch) waitFor(ctx context.Context, patience time.Duration, matches func(*settlement) bool) {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for {
		select {
		case <-w.at.done:
			settled := w.at
			if w.at = settled.next; matches(settled) {
				return
			}
		case <-timeout.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
