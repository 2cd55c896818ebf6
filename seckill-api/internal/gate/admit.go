package gate

import (
	"context"
	"fmt"
	"sync"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

const (
	maxPendingRequests = 8192 // for each shard
	maxGroup           = 512  // Lua's unpack takes 8,000 values, and Redis serves nobody else meanwhile
	maxLotHeaderBytes  = 300
)

var admitScript = script("admit")

// ErrSoldOut is the refusal that the whole crowd gets once the stock has gone.
var ErrSoldOut = problem.New(problem.SoldOut, "the sale is sold out")

var errBusy = problem.New(problem.Unavailable, "too many purchases are waiting; nothing was taken, so send it again")

// refusals are in the order of admit.lua's codes, from -1 down.
var refusals = []error{
	errNoGate,
	problem.New(problem.NotStarted, "the sale has not started"),
	problem.New(problem.Ended, "the sale has ended"),
	problem.New(problem.Paused, "the sale is paused"),
	problem.New(problem.LimitReached, "this would take the buyer past the sale's limit"),
	ErrSoldOut,
	problem.New(problem.NotEnoughStock, "fewer units are left than were asked for"),
	errBusy,
}

type request struct {
	sale     string
	purchase batch.Purchase
	encoded  []byte
	record   Record
	err      error
	done     chan struct{}
}

var requests = sync.Pool{New: func() any { return &request{done: make(chan struct{}, 1)} }}

// Admit takes the units of a purchase and queues it. If the gate already has its id, it returns that record.
func (g *Gate) Admit(ctx context.Context, sale string, purchase batch.Purchase) (record Record, err error) {
	r := requests.Get().(*request)
	defer requests.Put(r)
	r.sale, r.purchase = sale, purchase
	r.encoded = jsonx.Marshal(&r.purchase)
	err = g.whenBuilt(ctx, sale, func() error {
		select {
		case g.shards[ShardOf(sale)].requests <- r:
			<-r.done // bounded by Redis's timeouts
			return r.err
		default:
			return errBusy
		}
	})
	return r.record, err
}

// admitGroups lets the requests that arrive during one call share the next. Redis syncs once for each call.
func (g *Gate) admitGroups(ctx context.Context, number Shard) {
	pending := g.shards[number].requests
	var next group
	for {
		if next.size == 0 {
			select {
			case r := <-pending:
				next.add(r)
			case <-ctx.Done():
				answerAll(pending, errBusy)
				return
			}
		}
		current := next
		next = group{}
		for len(pending) > 0 && next.size == 0 {
			if r := <-pending; !current.add(r) {
				next.add(r)
			}
		}
		if err := g.admitGroup(ctx, number, current); err != nil {
			answerAll(pending, err) // or each group in line would wait out a timeout of its own
		}
	}
}

func answerAll(pending chan *request, err error) {
	for range len(pending) {
		(<-pending).answer(Record{}, err)
	}
}

func (r *request) answer(record Record, err error) {
	r.record, r.err = record, err
	r.done <- struct{}{}
}

// group is the requests of one call, by sale and in order of arrival. It always fits one batch's bytes.
type group struct {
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

func (g *Gate) admitGroup(ctx context.Context, number Shard, group group) error {
	s := &g.shards[number]
	keys := append(make([]string, 0, 1+len(group.sales)), s.queue)
	args := append(make([]any, 0, 2+2*len(group.sales)+5*group.size), g.config.Queue, g.config.Batch)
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
	// If the client sends this twice, the second is a replay of every id in it.
	replies, err := admitScript.Run(ctx, g.redis, keys, args...).Slice()
	if err != nil {
		err = fmt.Errorf("admit: %w", err)
	}
	admitted := false
	for _, ofSale := range group.sales {
		for _, r := range ofSale {
			if err != nil {
				r.answer(Record{}, err)
				continue
			}
			record, refusal := readAdmission(r.purchase, replies[0])
			admitted, replies = admitted || record.Verdict == Queued, replies[1:]
			r.answer(record, refusal)
		}
	}
	if admitted {
		g.Admitted(number)
	}
	return err
}

func readAdmission(purchase batch.Purchase, reply any) (Record, error) {
	code, isCode := reply.(int64)
	switch {
	case !isCode:
		record, err := parseRecord(purchase.ID, reply.(string))
		record.Replay = true
		return record, err
	case code < 0:
		return Record{}, refusals[-code-1]
	}
	return Record{ID: purchase.ID, Units: purchase.Quantity, Quantity: purchase.Quantity, Hash: purchase.Hash, Verdict: Queued, entry: code}, nil
}
