package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/group"
)

const (
	// Redis serves nobody else while a script runs.
	maxRequestsPerCall = 512
	// An entry must fit a batch together with its terms and with what the settler adds to each purchase.
	maxBytesPerCall = batch.MaxBytes - 10_000
	// maxRouteBytes bounds the purchases that wait in a shard for the same branches.
	maxRouteBytes = 64 << 20
)

var admitScript = script("admit", "record", "gate", "queue", "draft", "arrivals")

// ask is what requests must have in common to share a section of admit.lua's arguments.
type ask struct {
	sale, variant, route, price, rules string
	standing                           claims.Standing
}

type encodedRequest struct {
	ask
	purchase batch.Purchase
	json     []byte
}

// decision is the gate's yes, with the master that gave it and the number of its replicas.
type decision struct {
	Admitted
	master   string
	replicas int64
}

type pendingRequest = group.Member[*encodedRequest, decision]

// decide answers the requests of one round trip. go-redis may send a call twice; the second is then a replay of every id in it.
func (a *Admission) decide(ctx context.Context, requests []*pendingRequest) error {
	parcels := packRequests(requests)
	calls := make([]call, len(parcels))
	for i, p := range parcels {
		calls[i] = a.callFor(p)
	}
	for i, reply := range a.store.runAll(ctx, calls) {
		answers, err := reply.Slice()
		if a.answer(parcels[i], answers, err) {
			a.queue.admissions.Add(1)
			a.queue.Wake(parcels[i].shard)
		}
	}
	return nil
}

// parcel is the requests of one script call, in sections.
type parcel struct {
	shard       Shard
	sections    [][]*pendingRequest
	size, bytes int
}

func packRequests(requests []*pendingRequest) (parcels []*parcel) {
	var open [Shards]*parcel
	for _, request := range requests {
		shard := ShardOf(request.In.sale)
		p := open[shard]
		if p == nil || p.size == maxRequestsPerCall || p.bytes+len(request.In.json) > maxBytesPerCall {
			p = &parcel{shard: shard}
			open[shard], parcels = p, append(parcels, p)
		}
		at := slices.IndexFunc(p.sections, func(section []*pendingRequest) bool { return section[0].In.ask == request.In.ask })
		if at < 0 {
			at, p.sections = len(p.sections), append(p.sections, nil)
		}
		p.sections[at] = append(p.sections[at], request)
		p.size, p.bytes = p.size+1, p.bytes+len(request.In.json)+1
	}
	return parcels
}

func (a *Admission) callFor(p *parcel) call {
	c := a.store.onShard(admitScript, p.shard, []string{a.store.blockedKey(p.shard)}, a.store.Queue, maxRouteBytes, a.store.Batch)
	c.args = slices.Grow(c.args, 8*len(p.sections)+5*p.size)
	for _, section := range p.sections {
		asked := section[0].In.ask
		c.keys = append(c.keys, a.store.gateKey(asked.sale))
		c.args = append(c.args, len(c.keys), asked.sale, asked.variant, asked.route, asked.price, string(asked.standing), asked.rules, len(section))
		for _, request := range section {
			purchase := &request.In.purchase
			c.args = append(c.args, purchaseField(purchase.ID, purchase.Buyer), buyerField(purchase.Buyer))
		}
		for _, request := range section {
			c.args = append(c.args, request.In.purchase.Quantity, request.In.purchase.Hash, request.In.json)
		}
	}
	return c
}

// answer gives each request of a parcel its decision, or else err. It reports whether anything is queued.
func (a *Admission) answer(p *parcel, answers []any, err error) (queued bool) {
	if err != nil {
		for _, request := range slices.Concat(p.sections...) {
			request.Err = fmt.Errorf("admit: %w", err)
		}
		return false
	}
	now, master, replicas, answers := answers[0].(int64), answers[1].(string), answers[2].(int64), answers[3:]
	for _, section := range p.sections {
		asked, soldOut := section[0].In.ask, false
		for i, request := range section {
			request.Out = decision{master: master, replicas: replicas}
			request.Out.Admitted, request.Err = request.In.read(answers[i], now)
			queued, soldOut = queued || request.Out.Verdict == Queued, soldOut || errors.Is(request.Err, ErrSoldOut)
		}
		answers = answers[len(section):]
		a.sales.noteUse(asked.sale)
		if soldOut && asked.standing == claims.Ordinary { // Then it is sold out for early buyers too, but not the other way round.
			a.sales.soldOut.Remember(offerKey(asked.sale, asked.variant), ErrSoldOut)
		}
	}
	return queued
}

func (r *encodedRequest) read(answer any, now int64) (Admitted, error) {
	code, isCode := answer.(int64)
	switch {
	case !isCode:
		record, err := parseRecord(r.purchase.ID, answer.(string))
		return Admitted{Record: record, Replay: true}, err
	case code < 0:
		return Admitted{}, refusals[-code-1]
	}
	return Admitted{Record: queuedRecord(&batch.Lot{Terms: batch.Terms{Variant: r.variant}, At: now}, &r.purchase)}, nil
}
