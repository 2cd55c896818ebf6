// Package earlypay finds the verdict on a payment that has no order. Its purchase may still be queued, and
// then the order will come. A payment names neither sale nor buyer, so the gate cannot be asked about that one
// purchase. But once every purchase that was admitted before the payment has ended, no order can come any more.
package earlypay

import (
	"context"
	"errors"
	"time"

	"seckill/internal/group"
	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

const (
	// A report waits this long for its verdict before it is answered with 503.
	maxWait    = 2 * time.Second
	firstPause = 5 * time.Millisecond
	maxWaiters = 4096
	// Payments that nobody reports again are judged this often.
	interval = time.Second
)

// Judge reports payments, and follows up those that came before their orders.
type Judge struct {
	orders   rpc.Client
	queueAge func(context.Context) (time.Duration, error)
	// rounds lets a crowd of early payments share one look at the queues.
	rounds *group.Queue[rpc.None, rpc.None]
}

// New returns a judge. queueAge gives the age of the oldest purchase that is queued in any shard.
func New(orders rpc.Client, queueAge func(context.Context) (time.Duration, error)) *Judge {
	j := &Judge{orders: orders, queueAge: queueAge}
	j.rounds = group.New(group.Config[rpc.None, rpc.None]{
		Run:      func(ctx context.Context, _ []*group.Member[rpc.None, rpc.None]) error { return j.round(ctx) },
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
func (j *Judge) Run(ctx context.Context) { loop.Every(ctx, "early payments", interval, nil, j.round) }

// round takes the order database's time before it looks at the queues. A delay in between
// then makes a payment wait longer, and the two servers' clocks are never compared.
func (j *Judge) round(ctx context.Context) error {
	now, err := orderapi.AnyEarlyPayment.Call(ctx, j.orders, rpc.None{})
	if err != nil || now == nil {
		return err
	}
	settledTo := time.Unix(0, 0) // with the queues out of sight, only payments whose orders have come are judged
	age, queueErr := j.queueAge(ctx)
	if queueErr == nil {
		settledTo = now.Add(-age)
	}
	_, err = orderapi.JudgeEarlyPayments.Call(ctx, j.orders, settledTo)
	return errors.Join(queueErr, err)
}
