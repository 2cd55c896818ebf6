package gate

import (
	"context"
	"errors"
	"time"

	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

const (
	// A request waits this long for a rebuild. The rebuild itself goes on.
	maxRebuildWait = 8 * time.Second
	maxRebuildTime = 10 * time.Minute
	lockPoll       = 20 * time.Millisecond
	maxBuilds      = 3
	// Anyone can ask for any sale id. This keeps such lookups from taking the settler's connections to MySQL.
	maxLookups = 4
)

var errNoGate = errors.New("the sale has no gate")

// ErrRetired is for a sale that ended so long ago that only the databases still have it.
var ErrRetired = problem.New(problem.Ended, "the sale has ended")

// Retired reports whether a sale is past keeping a gate for.
func (g *Gate) Retired(sale stockapi.Sale) bool {
	return sale.EndedBefore(time.Now().Add(-g.config.Retention))
}

// whenBuilt runs try, and if that finds no gate, waits for one to be built and tries again.
func (g *Gate) whenBuilt(ctx context.Context, sale string, try func() error) error {
	for builds := 0; ; builds++ {
		if err := try(); !errors.Is(err, errNoGate) {
			return err
		}
		if why := g.gateless.Of(sale); why != nil {
			return why
		}
		if builds == maxBuilds {
			return ErrRebuilding
		}
		built := g.building.DoChan(sale, func() (any, error) { return nil, g.build(context.WithoutCancel(ctx), sale) })
		select {
		case result := <-built:
			if result.Err != nil {
				return result.Err
			}
		case <-time.After(maxRebuildWait):
			return ErrRebuilding
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// build returns once the sale has a gate, whether this process or another has made it.
func (g *Gate) build(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, maxRebuildTime)
	defer cancel()
	select {
	case g.lookups <- struct{}{}:
	case <-time.After(maxRebuildWait):
		return ErrRebuilding
	}
	sale, err := stockapi.GetSale.Call(ctx, g.config.Stock, id)
	<-g.lookups
	if err == nil && g.Retired(sale) {
		err = ErrRetired
	}
	if problem.Is(err, problem.NotFound) || errors.Is(err, ErrRetired) {
		g.gateless.Remember(id, err)
	}
	for err == nil {
		if err = g.rebuild(ctx, id, false); !errors.Is(err, ErrBusy) {
			break
		}
		err = loop.Sleep(ctx, lockPoll)
	}
	return err
}
