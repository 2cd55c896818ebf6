package gate

import (
	"context"
	"embed"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/group"
)

// Shards is the number of queues. A shard's keys share a hash tag, so one script can admit, and one
// batch can settle, the purchases of many sales. It is part of the stored format.
const Shards = 16

// Shard is the number of a queue.
type Shard int

// ShardOf returns the shard that a sale lives in.
func ShardOf(sale string) Shard { return Shard(crc32.ChecksumIEEE([]byte(sale)) % Shards) }

// The places of a shard's keys in KEYS, as lua/lib/shard.lua lists them.
const (
	shardKey = iota
	waitingKey
	batchesKey
	payloadsKey
	dueKey
	liveKey
)

// store runs scripts on shards.
type store struct {
	Config
	prefixes [Shards]string
	keys     [Shards][]string
	reads    lanes[call, *redis.Cmd]
}

func newStore(config Config) *store {
	s := &store{Config: config}
	for shard := range s.keys {
		s.prefixes[shard] = config.Prefix + ":{" + strconv.Itoa(shard) + "}:"
		for _, name := range []string{"shard", "waiting", "batches", "payloads", "due", "live"} {
			s.keys[shard] = append(s.keys[shard], s.prefixes[shard]+"v2:"+name)
		}
	}
	s.reads = newLanes(s, func(ctx context.Context, members []*group.Member[call, *redis.Cmd]) error {
		calls := make([]call, len(members))
		for i, member := range members {
			calls[i] = member.In
		}
		for i, reply := range s.runAll(ctx, calls) {
			members[i].Out = reply
		}
		return nil
	})
	return s
}

func (s *store) gateKey(sale string) string { return s.prefixes[ShardOf(sale)] + "v2:gate:" + sale }

// call is a script with its keys and arguments.
type call struct {
	script *redis.Script
	keys   []string
	args   []any
}

// onShard makes a call. The gates are the keys that follow the shard's own.
func (s *store) onShard(script *redis.Script, shard Shard, gates []string, args ...any) call {
	return call{script, slices.Concat(s.keys[shard], gates), slices.Concat([]any{s.Replicated}, args)}
}

func (s *store) onGate(script *redis.Script, sale string, args ...any) call {
	return s.onShard(script, ShardOf(sale), []string{s.gateKey(sale)}, args...)
}

func (s *store) run(ctx context.Context, c call) *redis.Cmd {
	return c.script.Run(ctx, s.Redis, c.keys, c.args...)
}

// runAll sends calls in one round trip, so that they share Redis's sync. Each reply has its own error.
func (s *store) runAll(ctx context.Context, calls []call) []*redis.Cmd {
	pipe, replies := s.Redis.Pipeline(), make([]*redis.Cmd, len(calls))
	for i, c := range calls {
		replies[i] = c.script.EvalSha(ctx, pipe, c.keys, c.args...)
	}
	_, _ = pipe.Exec(ctx)
	for i, reply := range replies {
		if redis.HasErrorPrefix(reply.Err(), "NOSCRIPT") {
			replies[i] = s.run(ctx, calls[i])
		}
	}
	return replies
}

// read runs a call for a buyer. However many ask, they share one connection to each node, and leave the settler its own.
func (s *store) read(ctx context.Context, shard Shard, c call) *redis.Cmd {
	reply, err := s.reads.of(shard).Do(ctx, c)
	if err != nil {
		reply = redis.NewCmd(ctx)
		reply.SetErr(err)
	}
	return reply
}

// lanes groups calls by round trip. In a cluster each shard has a lane, so that one node's trouble holds up no other.
type lanes[In, Out any] []*group.Queue[In, Out]

func newLanes[In, Out any](s *store, run func(context.Context, []*group.Member[In, Out]) error) lanes[In, Out] {
	all := make(lanes[In, Out], 1)
	if _, isCluster := s.Redis.(*redis.ClusterClient); isCluster {
		all = make(lanes[In, Out], Shards)
	}
	for i := range all {
		all[i] = group.New(group.Config[In, Out]{
			Run: run, IsOutage: func(error) bool { return true }, MaxSize: 4096, MaxWaiting: 16_384, Timeout: 4 * time.Second,
		})
	}
	return all
}

func (l lanes[In, Out]) of(shard Shard) *group.Queue[In, Out] { return l[int(shard)%len(l)] }

//go:embed lua
var sources embed.FS

// script joins a file of lua to the files of lua/lib that it needs. Every script gets shard.lua.
func script(name string, libraries ...string) *redis.Script {
	var text []byte
	add := func(file string) {
		source, err := sources.ReadFile("lua/" + file + ".lua")
		if err != nil {
			panic(err)
		}
		text = append(text, source...)
	}
	for _, library := range slices.Concat([]string{"shard"}, libraries) {
		add("lib/" + library)
	}
	add(name)
	return redis.NewScript(string(text))
}

// number reads a counter of Redis, where a missing one is zero.
func number(value any) int64 {
	text, _ := value.(string)
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
