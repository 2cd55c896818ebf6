package gate

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
)

const (
	maxPendingRequests = 8192 // in each line
	maxRoundTrip       = 2048
	maxGroup           = 512 // Lua's unpack takes 8,000 values, and Redis serves nobody else meanwhile
	maxLotHeaderBytes  = 300
)

var admitScript = script("admit")

// line is the requests that wait for the next round trip to Redis.
type line chan *request

// newLines gives a cluster a line for each shard, so that one node's trouble does not hold up the others.
func newLines(client redis.UniversalClient) []line {
	lines := make([]line, 1)
	if _, isCluster := client.(*redis.ClusterClient); isCluster {
		lines = make([]line, Shards)
	}
	for i := range lines {
		lines[i] = make(line, maxPendingRequests)
	}
	return lines
}

// serve lets the requests that arrive during one round trip share the next, and with it Redis's sync.
func (g *Gate) serve(ctx context.Context, pending line) {
	for {
		var groups groups
		select {
		case r := <-pending:
			groups.add(r)
		case <-ctx.Done():
			pending.answerAll(errBusy)
			return
		}
		for range min(len(pending), maxRoundTrip) {
			groups.add(<-pending)
		}
		if err := g.admitGroups(ctx, groups.all); err != nil {
			pending.answerAll(err) // or each round trip in line would wait out a timeout of its own
		}
	}
}

func (l line) answerAll(err error) {
	for range len(l) {
		(<-l).answer(Record{}, err)
	}
}

// admitGroups may send a call twice. The second is then a replay of every id in it.
func (g *Gate) admitGroups(ctx context.Context, groups []*group) (failed error) {
	pipe, replies := g.redis.Pipeline(), make([]*redis.Cmd, len(groups))
	for i, group := range groups {
		keys, args := g.callFor(group)
		replies[i] = admitScript.EvalSha(ctx, pipe, keys, args...)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	for i, group := range groups {
		if redis.HasErrorPrefix(replies[i].Err(), "NOSCRIPT") {
			keys, args := g.callFor(group)
			replies[i] = admitScript.Run(ctx, g.redis, keys, args...)
		}
		decisions, err := replies[i].Slice()
		if err != nil {
			err = fmt.Errorf("admit: %w", err)
			failed = err
		}
		if group.answer(decisions, err) {
			g.Admitted(group.shard)
		}
	}
	return failed
}

func (g *Gate) callFor(group *group) (keys []string, args []any) {
	s := &g.shards[group.shard]
	keys = append(make([]string, 0, 1+len(group.sales)), s.queue)
	args = append(make([]any, 0, 2+2*len(group.sales)+5*group.size), g.config.Queue, g.config.Batch)
	for _, ofSale := range group.sales {
		keys = append(keys, s.gate(ofSale[0].sale))
		args = append(args, ofSale[0].sale, len(ofSale))
		for _, r := range ofSale {
			args = append(args, purchaseField(r.purchase.ID, r.purchase.Buyer), buyerField(r.purchase.Buyer))
		}
		for _, r := range ofSale {
			args = append(args, r.purchase.Quantity, r.purchase.Hash, r.encoded)
		}
	}
	return keys, args
}

// groups sorts requests into script calls.
type groups struct {
	all  []*group
	open [Shards]*group
}

func (g *groups) add(r *request) {
	shard := ShardOf(r.sale)
	for g.open[shard] == nil || !g.open[shard].add(r) {
		g.open[shard] = &group{shard: shard}
		g.all = append(g.all, g.open[shard])
	}
}

// group is the requests of one script call, by sale and in order of arrival. It always fits one batch's bytes.
type group struct {
	shard       Shard
	sales       [][]*request
	size, bytes int
}

func (g *group) add(r *request) bool {
	at, bytes := 0, g.bytes+len(r.encoded)+1
	for at < len(g.sales) && g.sales[at][0].sale != r.sale {
		at++
	}
	if at == len(g.sales) {
		bytes += maxLotHeaderBytes
	}
	if g.size > 0 && (g.size == maxGroup || bytes > batch.MaxBytes) {
		return false
	}
	if at == len(g.sales) {
		g.sales = append(g.sales, nil)
	}
	g.sales[at] = append(g.sales[at], r)
	g.size, g.bytes = g.size+1, bytes
	return true
}

// answer gives each request its decision, or else err. It reports whether anything is queued.
func (g *group) answer(decisions []any, err error) (queued bool) {
	for _, ofSale := range g.sales {
		for _, r := range ofSale {
			if err != nil {
				r.answer(Record{}, err)
				continue
			}
			record, refusal := readAdmission(r.purchase, decisions[0])
			queued, decisions = queued || record.Verdict == Queued, decisions[1:]
			r.answer(record, refusal)
		}
	}
	return queued
}
