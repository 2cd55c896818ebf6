// Package gate is everything in Redis: each sale's gate, which admits purchases, and the queues
// in which they wait for the settler. The databases are the truth, and a gate can be rebuilt from them.
// lua/shared.lua describes the keys.
package gate

import (
	"context"
	"embed"
	"hash/crc32"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"seckill/internal/rpc"
	"seckill/seckill-api/internal/refusalcache"
)

// Shards is the number of queues. A shard's keys share a hash tag, so one script can admit, and one
// batch can settle, the purchases of many sales. It is part of the stored format.
const Shards = 16

// Shard is the number of a queue.
type Shard int

// ShardOf returns the shard that a sale lives in.
func ShardOf(sale string) Shard { return Shard(crc32.ChecksumIEEE([]byte(sale)) % Shards) }

// Config is what a gate needs.
type Config struct {
	Redis  redis.UniversalClient
	Prefix string
	Stock  rpc.Client
	// Batch bounds the purchases in a batch, and Queue those waiting in a shard.
	Batch, Queue int
	// Retention is how long a sale keeps its gate after it has ended.
	Retention time.Duration
}

// Gate is one process's way to the gates of all sales.
type Gate struct {
	config   Config
	redis    redis.UniversalClient
	shards   [Shards]shard
	lines    []line
	building singleflight.Group
	// gateless remembers briefly why a sale has no gate, so that unknown ids cannot flood MySQL.
	gateless refusalcache.Refusals
	lookups  chan struct{}
	// Admitted is called when a shard's queue has grown. Set it before Run.
	Admitted func(Shard)
}

type shard struct {
	prefix, queue, batches string
	settlements            settlements
}

// New returns a gate. Call Admit only while Run runs.
func New(config Config) *Gate {
	g := &Gate{config: config, redis: config.Redis, lines: newLines(config.Redis), lookups: make(chan struct{}, maxLookups), Admitted: func(Shard) {}}
	g.gateless.Life = time.Second
	for i := range g.shards {
		s := &g.shards[i]
		s.prefix = config.Prefix + ":{" + strconv.Itoa(i) + "}:"
		s.queue, s.batches = s.prefix+"queue", s.prefix+"batches"
		s.settlements.latest.Store(newSettlement())
	}
	return g
}

// Run admits purchases and listens for settled batches until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, pending := range g.lines {
		running.Go(func() { g.serve(ctx, pending) })
	}
	g.listen(ctx)
	running.Wait()
}

// Ping reports whether Redis answers.
func (g *Gate) Ping(ctx context.Context) error { return g.redis.Ping(ctx).Err() }

// keys names a sale's keys.
type keys struct{ queue, batches, gate, lock string }

func (g *Gate) keysOf(sale string) keys {
	s := &g.shards[ShardOf(sale)]
	return keys{queue: s.queue, batches: s.batches, gate: s.gate(sale), lock: s.prefix + "lock:" + sale}
}

func (s *shard) gate(sale string) string { return s.prefix + "gate:" + sale }

func purchaseField(id, buyer string) string { return "p" + id + buyer }

// buyerField gives the buyer "orn" another prefix, because "born" is one of the gate's own fields.
func buyerField(buyer string) string {
	if buyer == "orn" {
		return "B" + buyer
	}
	return "b" + buyer
}

//go:embed lua
var sources embed.FS

func script(name string) *redis.Script {
	var text []byte
	for _, file := range []string{"shared", name} {
		source, err := sources.ReadFile("lua/" + file + ".lua")
		if err != nil {
			panic(err)
		}
		text = append(text, source...)
	}
	return redis.NewScript(string(text))
}
