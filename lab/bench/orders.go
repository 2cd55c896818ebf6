package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"

	"seckill/internal/batch"
	"seckill/stack/rig"
	"seckill/stack/servers"
)

const (
	textbookCrowd = 32
	// One request in this many waits for its order, to time it.
	waitEvery = 20
)

var modes = []batch.Mode{batch.Saga, batch.TCC}

// hotSale sells one sale on a fresh stack. The buyers wait for their orders if they are a crowd of waiting.
func (b *bench) hotSale(ctx context.Context, mode batch.Mode, changes rig.Options, waiting int) (result sold, err error) {
	err = b.withShop(ctx, changes, func(s *shop) error {
		if err := s.createSale(ctx, "hot", mode, plenty); err != nil {
			return err
		}
		purchases := s.rush("hot")
		if waiting > 0 {
			purchases.connections, purchases.request = waiting, func(i int) request { return s.purchase("hot", i).waiting() }
		}
		result, err = s.sell(ctx, purchases, "hot")
		return err
	})
	return result, err
}

func (r request) waiting() request {
	r.path += "?wait=30"
	return r
}

func batchOf(size int) rig.Options {
	return rig.Options{Settings: map[string]string{"SECKILL_BATCH": strconv.Itoa(size)}}
}

func (b *bench) orders(ctx context.Context) error {
	for _, mode := range modes {
		batched, err := b.hotSale(ctx, mode, rig.Options{}, 0)
		if err != nil {
			return err
		}
		b.row(string(mode), "%s; reply %s; peak memory %s", batched, batched.latency(), batched.memory)
		if mode == batch.Saga {
			b.peak = batched.perSecond
		}
		// These buyers wait, or the queue would take minutes to drain.
		single, err := b.hotSale(ctx, mode, batchOf(1), textbookCrowd)
		if err != nil {
			return err
		}
		b.row(string(mode)+", --batch 1", "%s; order %s", single, single.latency())
		b.row(string(mode)+", batched over --batch 1", "%.1f times", batched.perSecond/single.perSecond)
	}
	return nil
}

// peakRate measures the hot sale, unless this run already has.
func (b *bench) peakRate(ctx context.Context) (float64, error) {
	if b.peak == 0 {
		result, err := b.hotSale(ctx, batch.Saga, rig.Options{}, 0)
		if err != nil {
			return 0, err
		}
		b.peak = result.perSecond
		b.row("one hot sale, to compare with", "%s", result)
	}
	return b.peak, nil
}

func (b *bench) latency(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	for _, mode := range modes {
		lone, err := b.hotSale(ctx, mode, rig.Options{}, 1)
		if err != nil {
			return err
		}
		b.row("a lone buyer, to the order, "+string(mode), "%s", lone.latency())
	}
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		if err := s.createSale(ctx, "steady", batch.Saga, plenty); err != nil {
			return err
		}
		waits := func(i int) bool { return i%waitEvery == 0 }
		steady := s.rush("steady")
		steady.rate, steady.connections = peak/2, 2*crowd
		steady.request = func(i int) request {
			if waits(i) {
				return s.purchase("steady", i).waiting()
			}
			return s.purchase("steady", i)
		}
		result, err := s.sell(ctx, steady, "steady")
		if err != nil {
			return err
		}
		label := fmt.Sprintf("open loop at %s/s, to the ", whole(steady.rate))
		b.row(label+"reply", "%s", result.where(func(i int) bool { return !waits(i) }).latency())
		b.row(label+"order", "%s", result.where(waits).latency())
		return result.only(http.StatusAccepted)
	})
}

func (b *bench) gate(ctx context.Context) error {
	return b.withShop(ctx, rig.Options{Apart: true, Settings: map[string]string{"SECKILL_QUEUE": "10000000"}}, func(s *shop) error {
		if err := cmp.Or(s.createSale(ctx, "gone", batch.Saga, 0), s.createSale(ctx, "open", batch.Saga, plenty)); err != nil {
			return err
		}
		keyless := s.rush("gone")
		keyless.request = func(i int) request {
			plain := s.purchase("gone", i%len(b.tokens))
			plain.key = ""
			return plain
		}
		s.Process(rig.Orchestrator).Freeze()
		return b.rates(ctx,
			measure{"sold-out replies", keyless, http.StatusConflict},
			measure{"sold-out replies, with idempotency keys", s.rush("gone"), http.StatusConflict},
			measure{"admissions, while nothing is settling", s.rush("open"), http.StatusAccepted},
		)
	})
}

// measure is a load in which every reply must have one status.
type measure struct {
	label  string
	load   load
	status int
}

func (b *bench) rates(ctx context.Context, measures ...measure) error {
	for _, m := range measures {
		result, err := m.load.run(ctx)
		if err := cmp.Or(err, result.only(m.status)); err != nil {
			return fmt.Errorf("%s: %w", m.label, err)
		}
		b.row(m.label, "%s/s; %s", whole(result.perSecond()), result.latency())
	}
	return nil
}

func (b *bench) rabbitMQ(ctx context.Context) error {
	if _, err := servers.FindRabbitMQ(); err != nil {
		b.row("not measured", "%v", err)
		return nil
	}
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "seckill-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	broker, err := servers.StartRabbitMQ(ctx, servers.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer broker.Close()
	result, err := b.hotSale(ctx, batch.Saga, rig.Options{Settings: map[string]string{"SECKILL_RABBITMQ_URL": broker.URL}}, 0)
	if err == nil {
		b.row("saga", "%s; %.2f of the default transport", result, result.perSecond/peak)
	}
	return err
}

// replica times the hot sale where each 202 waits for a replica of Redis, which shares the machine.
func (b *bench) replica(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	result, err := b.hotSale(ctx, batch.Saga, rig.Options{ReplicateRedis: true}, 0)
	if err == nil {
		b.row("saga", "%s; reply %s; %.2f of a single Redis", result, result.latency(), result.perSecond/peak)
	}
	return err
}
