package gate

import (
	"context"
	"sync"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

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
		case g.lines[int(ShardOf(sale))%len(g.lines)] <- r:
			<-r.done // bounded by Redis's timeouts
			return r.err
		default:
			return errBusy
		}
	})
	return r.record, err
}

func (r *request) answer(record Record, err error) {
	r.record, r.err = record, err
	r.done <- struct{}{}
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
