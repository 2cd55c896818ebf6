package gate

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/stock-svc/stockapi"
)

var (
	adjustScript       = script("adjust", "record", "gate")
	retireScript       = script("retire", "record", "gate")
	enlistScript       = script("enlist")
	clearOrphansScript = script("clear_orphans")

	errLostAgain = errors.New("the shard has lost its data again")
)

// LiveCursor is a place in each shard's list of live sales: those whose gates the reconciler checks.
type LiveCursor [Shards]string

// NextLive returns up to perShard live sales of each shard, and moves the cursor on, or round to the start.
// It also names the shards whose list is incomplete, because Redis has lost it or never had it.
// With an error, it still has what the nodes that answered hold.
func (r *Rebuilder) NextLive(ctx context.Context, cursor *LiveCursor, perShard int) (sales []string, incomplete []Shard, _ error) {
	ctx, cancel := context.WithTimeout(ctx, statesPatience)
	defer cancel()
	var lists [Shards]*redis.StringSliceCmd
	var surveyed [Shards]*redis.BoolCmd
	_, err := r.store.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for shard, keys := range r.store.keys {
			lists[shard] = pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: keys[liveKey], ByLex: true, Start: "(" + cursor[shard], Stop: "+", Count: int64(perShard)})
			surveyed[shard] = pipe.HExists(ctx, keys[shardKey], "surveyed")
		}
		return nil
	})
	for shard, list := range lists {
		sales, cursor[shard] = append(sales, list.Val()...), ""
		if len(list.Val()) == perShard {
			cursor[shard] = list.Val()[perShard-1]
		}
		if surveyed[shard].Err() == nil && !surveyed[shard].Val() {
			incomplete = append(incomplete, Shard(shard))
		}
	}
	return sales, incomplete, err
}

// Survey fills one shard's list of live sales.
type Survey struct {
	store *store
	shard Shard
	epoch string
}

// BeginSurvey creates the shard if need be.
func (r *Rebuilder) BeginSurvey(ctx context.Context, shard Shard) (Survey, error) {
	if err := r.store.openShard(ctx, shard); err != nil {
		return Survey{}, err
	}
	epoch, err := r.store.Redis.HGet(ctx, r.store.keys[shard][shardKey], "epoch").Result()
	return Survey{store: r.store, shard: shard, epoch: epoch}, err
}

// Add puts the live sales on the list, and of the others those that still have a gate of format 1.
func (s Survey) Add(ctx context.Context, live, others []string, isLast bool) error {
	old, err := s.store.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, sale := range others {
			pipe.Exists(ctx, s.store.oldGateKey(sale))
		}
		return nil
	})
	if err != nil {
		return err
	}
	args := []any{s.epoch, isLast}
	for _, sale := range live {
		args = append(args, sale)
	}
	for i, exists := range old {
		if exists.(*redis.IntCmd).Val() > 0 {
			args = append(args, others[i])
		}
	}
	added, err := s.store.run(ctx, s.store.onShard(enlistScript, s.shard, nil, args...)).Bool()
	if err == nil && !added {
		return errLostAgain
	}
	return err
}

// Retire takes a sale off the list, and has its gate go at a time, unless the gate has changed since seen.
// A gate that was not ready then goes whatever it holds, unless it is in use.
func (r *Rebuilder) Retire(ctx context.Context, sale string, seen State, at time.Time) error {
	changes := ""
	if seen.Ready {
		changes = strconv.FormatInt(seen.Changes, 10)
	}
	if err := r.store.Redis.Unlink(ctx, r.store.oldGateKey(sale)).Err(); err != nil {
		return err
	}
	return r.store.run(ctx, r.store.onGate(retireScript, sale, sale, changes, at.UnixMilli())).Err()
}

// Adjust adds to the units that a gate counts as taken, by variant. Its error is ErrBusy if the gate has been
// rebuilt or adjusted since seen, when the amounts were measured.
func (r *Rebuilder) Adjust(ctx context.Context, sale stockapi.Sale, seen State, amounts map[string]int64) error {
	args := []any{seen.Generation}
	for variant, units := range amounts {
		args = append(args, variant, units)
	}
	adjusted, err := r.store.run(ctx, r.store.onGate(adjustScript, sale.ID, args...)).Bool()
	if err == nil && !adjusted {
		return ErrBusy
	}
	return err
}

// ClearOrphans records that the half-done transactions which the gate was marked for in seen have ended.
func (r *Rebuilder) ClearOrphans(ctx context.Context, sale string, seen State) error {
	return r.store.run(ctx, r.store.onGate(clearOrphansScript, sale, seen.Orphans)).Err()
}
