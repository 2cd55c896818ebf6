package chaos

import (
	"context"
	"slices"
	"time"

	"seckill/internal/loop"
)

const tamperEvery = 200 * time.Millisecond

// span is when a wipe was sent, and when it was confirmed.
type span struct{ from, to time.Time }

// wipes lists, by purchase id, the wipes that found the purchase in a queue. No other purchase may be lost.
type wipes map[string][]span

// wipe erases Redis and notes which purchases were queued. It waits first, so that the other faults
// of its round have filled the queues and left transactions half done.
func wipe(ctx context.Context, r *run, f fault) error {
	if err := loop.Sleep(ctx, f.lasts/2); err != nil {
		return err
	}
	from := time.Now()
	queued, err := r.Gates.Wipe(ctx)
	when := span{from, time.Now()}
	for _, id := range queued {
		r.wipes[id] = append(r.wipes[id], when)
	}
	if master, found := r.MasterRedis(ctx); found == nil {
		master.Do(ctx, "BGREWRITEAOF") // a server that has lost its disk has no old log to replay at its next start
	}
	return err
}

// tamper falsifies the gates of the scarce sales again and again, so that the databases have to decide.
func tamper(ctx context.Context, f fault, falsify func(sale string) error) (err error) {
	for end := time.Now().Add(f.lasts); err == nil && time.Now().Before(end); {
		for _, s := range scarceSales {
			_ = falsify(s.id) // a try that fails only makes the fault milder
		}
		err = loop.Sleep(ctx, tamperEvery)
	}
	return err
}

func raiseGates(ctx context.Context, r *run, f fault) error {
	return tamper(ctx, f, func(sale string) error { return r.Gates.ShiftTaken(ctx, sale, -6) })
}

func lowerGates(ctx context.Context, r *run, f fault) error {
	return tamper(ctx, f, func(sale string) error { return r.Gates.ShiftTaken(ctx, sale, 1) })
}

func forgetBuyers(ctx context.Context, r *run, f fault) error {
	return tamper(ctx, f, func(sale string) error {
		buyers := slices.Clone(oddWords)
		for i := range regulars {
			buyers = append(buyers, regular(r.crowd.firstRegular()+i))
		}
		_, err := r.Gates.ForgetBuyers(ctx, sale, buyers...)
		return err
	})
}
