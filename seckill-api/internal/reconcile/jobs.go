package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
)

const workersPerKind = 3

// jobs runs one kind of work in the background, at most once at a time for a sale. The next round starts what has failed again.
type jobs struct {
	name     string
	running  sync.WaitGroup
	workers  *semaphore.Weighted
	ofSale   sync.Map
	complain rate.Sometimes
}

func newJobs(name string) *jobs {
	return &jobs{name: name, workers: semaphore.NewWeighted(workersPerKind), complain: rate.Sometimes{Interval: 10 * time.Second}}
}

func (j *jobs) start(ctx context.Context, sale string, work func() error) {
	if _, already := j.ofSale.LoadOrStore(sale, true); already {
		return
	}
	j.running.Go(func() {
		defer j.ofSale.Delete(sale)
		if j.workers.Acquire(ctx, 1) != nil {
			return
		}
		defer j.workers.Release(1)
		if err := work(); err != nil && ctx.Err() == nil && !errors.Is(err, gate.ErrBusy) && !problem.Is(err, problem.NotFound) {
			j.complain.Do(func() { slog.Warn("delayed, and trying again", "work", j.name, "sale", sale, "error", err) })
		}
	})
}
