package gate

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// settlement is a link in the chain of a shard's settled batches. Its fields are set before done is closed.
type settlement struct {
	done        chan struct{}
	first, last int64
	next        *settlement
}

func newSettlement() *settlement { return &settlement{done: make(chan struct{})} }

type settlements struct{ latest atomic.Pointer[settlement] }

func (g *Gate) channel() string { return g.config.Prefix + ":settled" }

// listen hears of the batches that any process settles.
func (g *Gate) listen(ctx context.Context) {
	subscription := g.redis.Subscribe(ctx, g.channel())
	context.AfterFunc(ctx, func() { _ = subscription.Close() })
	for message := range subscription.Channel() {
		var number uint
		var first, last int64
		if _, err := fmt.Sscan(message.Payload, &number, &first, &last); err != nil || number >= Shards {
			continue
		}
		next := newSettlement()
		settled := g.shards[number].settlements.latest.Swap(next)
		settled.first, settled.last, settled.next = first, last, next
		close(settled.done)
	}
}

// Watch follows the batches of a sale's shard. Take it before reading a purchase, and no settlement is missed.
type Watch struct{ at *settlement }

// Watch starts a watch at this moment.
func (g *Gate) Watch(sale string) Watch {
	return Watch{at: g.shards[ShardOf(sale)].settlements.latest.Load()}
}

// Wait returns when the batch of record has been settled, or after patience: a message can be lost.
func (w *Watch) Wait(ctx context.Context, record Record, patience time.Duration) {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for {
		select {
		case <-w.at.done:
			settled := w.at
			w.at = settled.next
			if settled.first <= record.entry && record.entry <= settled.last {
				return
			}
		case <-timeout.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
