// Package earlypay finds the verdict on a payment that has no order. Its purchase may still be queued, and
// then the order will come. A payment names neither sale nor buyer, so no gate can be asked about it, and the queues are searched.
package earlypay

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"seckill/internal/batch"
	"seckill/internal/group"
	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
)

const (
	// A report waits this long for its verdict before it is answered with 503.
	maxWait    = 2 * time.Second
	firstPause = 5 * time.Millisecond
	maxWaiters = 4096
	// Payments that nobody reports again are judged this often.
	interval = time.Second
	// In a longer queue the order is most likely on its way, and a waiting report does not search for it.
	maxQuickSearch = 2000
	// Purchases that a search has found in the queue are not searched for again this soon. They may be stuck for long.
	searchPause = 5 * time.Second
)

// Judge reports payments, and follows up those that came before their orders.
type Judge struct {
	orders rpc.Client
	queue  *gate.Queue
	// lastFound has the ids that the latest search found in the queues.
	lastFound atomic.Pointer[search]
	// rounds lets a crowd of early payments share one look at the queues.
	rounds *group.Queue[rpc.None, rpc.None]
}

type search struct {
	at  time.Time
	ids map[string]bool
}

// New returns a judge.
func New(orders rpc.Client, queue *gate.Queue) *Judge {
	j := &Judge{orders: orders, queue: queue}
	j.rounds = group.New(group.Config[rpc.None, rpc.None]{
		Run: func(ctx context.Context, _ []*group.Member[rpc.None, rpc.None]) error {
			return j.round(ctx, maxQuickSearch)
		},
		IsOutage: func(error) bool { return true }, MaxSize: maxWaiters, MaxWaiting: maxWaiters, Timeout: maxWait,
	})
	return j
}

// Pay reports a payment. If it is early, Pay waits a little for its verdict.
func (j *Judge) Pay(ctx context.Context, report orderapi.Report) (orderapi.Order, error) {
	for pause, end := firstPause, time.Now().Add(maxWait); ; pause *= 2 {
		order, err := orderapi.Pay.Call(ctx, j.orders, report)
		refusal, isRefusal := errors.AsType[*problem.Error](err)
		isEarly := isRefusal && refusal.Detail == orderapi.ErrEarlyPayment.Detail
		if !isEarly || time.Until(end) < pause || loop.Sleep(ctx, pause) != nil {
			return order, err
		}
		_, _ = j.rounds.Do(ctx, rpc.None{}) // if it fails, the payment goes on waiting, and Run logs the cause
	}
}

// Run judges waiting payments until ctx ends.
func (j *Judge) Run(ctx context.Context) {
	loop.Every(ctx, "early payments", interval, nil, func(ctx context.Context) error { return j.round(ctx, math.MaxInt64) })
}

// round searches the queues if they have at most maxSearch purchases. Without that, only payments whose orders have come are judged.
func (j *Judge) round(ctx context.Context, maxSearch int64) error {
	ids, err := orderapi.ListEarlyPayments.Call(ctx, j.orders, rpc.None{})
	if err != nil || len(ids) == 0 {
		return err
	}
	notQueued, searchErr := j.notQueued(ctx, ids, maxSearch)
	_, err = orderapi.JudgeEarlyPayments.Call(ctx, j.orders, notQueued)
	return errors.Join(searchErr, err)
}

func (j *Judge) notQueued(ctx context.Context, ids []string, maxSearch int64) ([]string, error) {
	last := j.lastFound.Load()
	if last != nil && time.Since(last.at) < searchPause && !slices.ContainsFunc(ids, func(id string) bool { return !last.ids[id] }) {
		return nil, nil
	}
	waiting, err := j.queue.Waiting(ctx)
	if err != nil || slices.Max(waiting[:]) > maxSearch {
		return nil, err
	}
	missing, found := map[string]bool{}, map[string]bool{}
	for _, id := range ids {
		missing[id] = true
	}
	err = j.queue.EachInAnySale(ctx, func(purchases batch.Batch) error {
		for _, purchase := range purchases.All() {
			if missing[purchase.ID] {
				found[purchase.ID] = true
				delete(missing, purchase.ID)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	j.lastFound.Store(&search{time.Now(), found})
	return slices.Collect(maps.Keys(missing)), nil
}
