package gate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"seckill/internal/crowd"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/refusalcache"
	"seckill/stock-svc/stockapi"
)

const (
	// A request waits this long for a rebuild. The rebuild itself goes on.
	maxRebuildWait = 8 * time.Second
	maxBuilds      = 3
	// Anyone can ask for any sale id. This keeps such lookups from crowding MySQL.
	maxLookups = 4
	// A unit that comes back through another process is not announced here, so "sold out" is remembered only briefly.
	soldOutMemory = 200 * time.Millisecond
	// The reconciler checks this many of the sales in use each round. The first to be used are mostly the busiest.
	maxUsedSales = 64
)

var (
	errAnswered = errors.New("a master has answered")
	errNotReady = errors.New("the sale's gate is not ready")
	// ErrRebuilding means that the gate is being rebuilt, and cannot be used yet.
	ErrRebuilding = problem.New(problem.Unavailable, "the sale's gate is being rebuilt; send the request again")
	// ErrRetired is for a sale that ended so long ago that only the databases still have it.
	ErrRetired = problem.New(problem.Ended, "the sale has ended")
)

// Sales reads how gates stand, and carries changes of sales and orders to them.
type Sales struct {
	store     *store
	rebuilder *Rebuilder
	building  singleflight.Group
	lookups   chan struct{}
	// gateless remembers why a sale has no gate, and soldOut spares Redis the crowd of losers.
	gateless, soldOut refusalcache.Refusals

	mutex sync.Mutex
	used  map[string]bool
}

func newSales(s *store, rebuilder *Rebuilder) *Sales {
	sales := &Sales{store: s, rebuilder: rebuilder, lookups: make(chan struct{}, maxLookups), used: map[string]bool{}}
	sales.gateless.Life, sales.soldOut.Life = time.Second, soldOutMemory
	return sales
}

func offerKey(sale, variant string) string { return sale + " " + variant }

// Ping reports whether Redis answers. In a cluster any one master will do, since its sales can go on.
func (s *Sales) Ping(ctx context.Context) error {
	cluster, isCluster := s.store.Redis.(*redis.ClusterClient)
	if !isCluster {
		return s.store.Redis.Ping(ctx).Err()
	}
	pinging, answered := context.WithCancelCause(ctx)
	go func() {
		answered(cluster.ForEachMaster(pinging, func(ctx context.Context, master *redis.Client) error {
			err := master.Ping(ctx).Err()
			if err == nil {
				answered(errAnswered)
			}
			return err
		}))
	}()
	<-pinging.Done()
	if err := context.Cause(pinging); !errors.Is(err, errAnswered) {
		return err
	}
	return nil
}

// Retired reports whether a sale is past keeping a gate for.
func (s *Sales) Retired(sale stockapi.Sale) bool {
	return sale.EndedBefore(time.Now().Add(-s.store.Retention))
}

func (s *Sales) noteUse(sale string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.used) < maxUsedSales {
		s.used[sale] = true
	}
}

// TakeUsed returns the sales that buyers have tried to buy from through this process since the last call.
func (s *Sales) TakeUsed() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer clear(s.used)
	return slices.Collect(maps.Keys(s.used))
}

// whenReady runs try. If that finds the gate not ready, it waits for a rebuild and tries again.
func (s *Sales) whenReady(ctx context.Context, sale string, try func() error) error {
	for builds := 0; ; builds++ {
		if err := try(); !errors.Is(err, errNotReady) {
			return err
		}
		if why := s.gateless.Of(sale); why != nil {
			return why
		}
		if builds == maxBuilds {
			return ErrRebuilding
		}
		select {
		case result := <-s.building.DoChan(sale, func() (any, error) { return nil, s.build(context.WithoutCancel(ctx), sale) }):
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

// build makes a gate ready, if the sale exists and should have one.
func (s *Sales) build(ctx context.Context, id string) error {
	select {
	case s.lookups <- struct{}{}:
	case <-time.After(maxRebuildWait):
		return ErrRebuilding
	}
	ctx = crowd.Unmark(ctx)
	sale, err := stockapi.GetSale.Call(ctx, s.store.Stock, id)
	<-s.lookups
	if err == nil && s.Retired(sale) {
		err = ErrRetired
	}
	if problem.Is(err, problem.NotFound) || errors.Is(err, ErrRetired) {
		s.gateless.Remember(id, err)
	}
	if err != nil {
		return err
	}
	return s.rebuilder.MakeReady(ctx, id)
}
