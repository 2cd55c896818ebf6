// Package gatefault damages the gates in Redis on purpose, for the lab and the tests.
package gatefault

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"

	"github.com/redis/go-redis/v9"

	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/redisconn"
)

var (
	//go:embed wipe.lua
	wipeScript string
	//go:embed shift.lua
	shiftScript string

	queuedID = regexp.MustCompile(`"id":"([0-9a-v]{24})"`)
)

// Gates is the gates of one system, on a single Redis server or a Sentinel's master.
type Gates struct {
	redis  redis.UniversalClient
	prefix string
	names  gate.Names
}

// Open takes the system's SECKILL_REDIS_URL and SECKILL_REDIS_PREFIX.
func Open(redisURL, prefix string) (*Gates, error) {
	address, err := url.Parse(redisURL)
	if err != nil {
		return nil, errors.New("the address of Redis is not a URL") // url's own error would quote the password
	}
	// A command that is sent twice does its damage twice, and a second wipe would find the queues empty.
	query := address.Query()
	query.Set("max_retries", "-1")
	query.Set("read_timeout", "1m")
	address.RawQuery = query.Encode()
	client, err := redisconn.Open(address.String())
	return &Gates{redis: client, prefix: prefix, names: gate.NamesUnder(prefix)}, err
}

// Close ends the connections.
func (g *Gates) Close() { _ = g.redis.Close() }

// ShardOf returns the number of a sale's shard. Sales of one shard share a queue, and so share batches.
func ShardOf(sale string) int { return int(gate.ShardOf(sale)) }

// Wipe deletes all the system's keys in one step. It returns the ids of the purchases that were queued at that moment.
func (g *Gates) Wipe(ctx context.Context) (queued []string, err error) {
	args := []any{g.prefix}
	for shard := range gate.Shard(gate.Shards) {
		waiting, payloads := g.names.Queue(shard)
		args = append(args, waiting, payloads)
	}
	entries, err := g.redis.Eval(ctx, wipeScript, nil, args...).StringSlice()
	for _, entry := range entries {
		for _, match := range queuedID.FindAllStringSubmatch(entry, -1) {
			queued = append(queued, match[1])
		}
	}
	return queued, err
}

// Drained reports whether every admitted purchase has been settled, in one round trip however many sales there are.
func (g *Gates) Drained(ctx context.Context) (bool, error) {
	counts, err := g.redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for shard := range gate.Shard(gate.Shards) {
			key, field := g.names.Unsettled(shard)
			pipe.HMGet(ctx, key, field)
		}
		return nil
	})
	return err == nil && !slices.ContainsFunc(counts, func(reply redis.Cmder) bool {
		count := reply.(*redis.SliceCmd).Val()[0]
		return count != nil && count != "0"
	}), err
}

// Exists reports whether Redis holds any key of the sale.
func (g *Gates) Exists(ctx context.Context, sale string) (bool, error) {
	keys, err := g.redis.Keys(ctx, g.prefix+":*:"+sale).Result()
	return len(keys) > 0, err
}

// Built reports whether the sale has a gate.
func (g *Gates) Built(ctx context.Context, sale string) (bool, error) {
	return g.redis.HExists(ctx, g.names.Gate(sale), "master").Result()
}

// Delete removes one sale's gate, and leaves its queue alone.
func (g *Gates) Delete(ctx context.Context, sale string) error {
	return g.redis.Unlink(ctx, g.names.Gate(sale)).Err()
}

// ShiftTaken adds to the units that the gate counts as taken. Below zero, the gate offers units that do not exist.
func (g *Gates) ShiftTaken(ctx context.Context, sale string, units int) error {
	return g.redis.Eval(ctx, shiftScript, []string{g.names.Gate(sale)}, units).Err()
}

// SetTaken overwrites the units that the gate counts as taken.
func (g *Gates) SetTaken(ctx context.Context, sale string, units int) error {
	return g.redis.HSet(ctx, g.names.Gate(sale), "taken:", units).Err()
}

// SetLimit overwrites the gate's copy of the limit per buyer.
func (g *Gates) SetLimit(ctx context.Context, sale string, limit int) error {
	return g.redis.HSet(ctx, g.names.Gate(sale), "limit", limit).Err()
}

// Pause pauses the gate, while the stock database goes on saying that the sale is open.
func (g *Gates) Pause(ctx context.Context, sale string) error {
	return g.redis.HSet(ctx, g.names.Gate(sale), "paused", 1).Err()
}

// ForgetBuyers deletes the gate's count of what each buyer has, so that it admits them past their limit.
// It returns how many of them the gate knew.
func (g *Gates) ForgetBuyers(ctx context.Context, sale string, buyers ...string) (int, error) {
	fields := make([]string, len(buyers))
	for i, buyer := range buyers {
		fields[i] = g.names.Buyer(buyer)
	}
	known, err := g.redis.HDel(ctx, g.names.Gate(sale), fields...).Result()
	return int(known), err
}

// SetBuyerUnits overwrites the units that the gate counts against a buyer.
func (g *Gates) SetBuyerUnits(ctx context.Context, sale, buyer string, units int) error {
	return g.redis.HSet(ctx, g.names.Gate(sale), g.names.Buyer(buyer), fmt.Sprint(units, "|")).Err()
}

// SetPurchaseUnits overwrites the units that the gate counts against an ordered purchase of one unit.
func (g *Gates) SetPurchaseUnits(ctx context.Context, sale, buyer, id string, units int) error {
	field, value := g.names.Purchase(buyer, gate.Record{ID: id, Verdict: gate.Ordered, Units: units, Quantity: 1})
	return g.redis.HSet(ctx, g.names.Gate(sale), field, value).Err()
}

// DropWaiting deletes the entries of a sale's shard that are in no batch yet, and leaves their records in the gates.
func (g *Gates) DropWaiting(ctx context.Context, sale string) error {
	waiting, _ := g.names.Queue(gate.ShardOf(sale))
	return g.redis.Unlink(ctx, waiting).Err()
}

// Save copies a sale's gate. The function that it returns puts the copy back, and so undoes every write since.
func (g *Gates) Save(ctx context.Context, sale string) (restore func(context.Context) error, _ error) {
	saved, err := g.redis.Dump(ctx, g.names.Gate(sale)).Result()
	return func(ctx context.Context) error {
		return g.redis.RestoreReplace(ctx, g.names.Gate(sale), 0, saved).Err()
	}, err
}
