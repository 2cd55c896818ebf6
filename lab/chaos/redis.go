package chaos

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/loop"
)

const tamperEvery = 200 * time.Millisecond

//go:embed lua/shift_gate.lua
var shiftGate string

var queuedID = regexp.MustCompile(`"id":"([0-9a-v]{24})"`)

// span is when a wipe was sent, and when it was confirmed.
type span struct{ from, to time.Time }

// wipes lists, by purchase id, the wipes that found the purchase in a queue. No other purchase may be lost.
type wipes map[string][]span

func (r *run) key(shard int, name string) string {
	return fmt.Sprintf("%s:{%d}:%s", r.RedisPrefix, shard, name)
}

// wipe reads the queues and erases Redis in one atomic step. It waits first, so that the other faults
// of its round have filled the queues and left transactions half done.
func wipe(ctx context.Context, r *run, f fault) error {
	if err := loop.Sleep(ctx, f.lasts/2); err != nil {
		return err
	}
	// A client that sent this twice would lose the first reading.
	options, err := redis.ParseURL(r.RedisURL)
	if err != nil {
		return err
	}
	options.MaxRetries, options.ReadTimeout = -1, patience
	once := redis.NewClient(options)
	defer once.Close()

	var queues [shards]*redis.StringSliceCmd
	from := time.Now()
	_, err = once.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for shard := range queues {
			queues[shard] = pipe.HVals(ctx, r.key(shard, "queue"))
		}
		pipe.FlushAll(ctx)
		pipe.ScriptFlush(ctx)
		return nil
	})
	when := span{from, time.Now()}
	for _, queue := range queues {
		for _, entry := range queue.Val() {
			for _, match := range queuedID.FindAllStringSubmatch(entry, -1) {
				r.wipes[match[1]] = append(r.wipes[match[1]], when)
			}
		}
	}
	return err
}

// tamper falsifies the gates of the scarce sales again and again, so that the databases have to decide.
func tamper(ctx context.Context, r *run, f fault, falsify func(pipe redis.Pipeliner, gate string)) (err error) {
	for end := time.Now().Add(f.lasts); err == nil && time.Now().Before(end); {
		// A try that a busy Redis is too slow for only makes the fault milder.
		_, _ = r.gates.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for _, s := range scarceSales {
				falsify(pipe, r.key(shardOf(s.id), "gate:"+s.id))
			}
			return nil
		})
		err = loop.Sleep(ctx, tamperEvery)
	}
	return err
}

func raiseGates(ctx context.Context, r *run, f fault) error {
	return tamper(ctx, r, f, func(pipe redis.Pipeliner, gate string) { pipe.Eval(ctx, shiftGate, []string{gate}, -6) })
}

func lowerGates(ctx context.Context, r *run, f fault) error {
	return tamper(ctx, r, f, func(pipe redis.Pipeliner, gate string) { pipe.Eval(ctx, shiftGate, []string{gate}, 1) })
}

func forgetBuyers(ctx context.Context, r *run, f fault) error {
	return tamper(ctx, r, f, func(pipe redis.Pipeliner, gate string) {
		var fields []string
		for i := range regulars {
			fields = append(fields, "b"+regular(r.crowd.firstRegular()+i))
		}
		pipe.HDel(ctx, gate, fields...)
	})
}
