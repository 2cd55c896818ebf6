package orchestrator

import (
	"context"
	_ "embed" // for findURLs
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr"
	"golang.org/x/sync/semaphore"
	"gorm.io/gorm"

	"seckill/internal/loop"
)

const (
	pollInterval         = 500 * time.Millisecond
	maxRecoveriesPerLane = 32
	maxRecoveries        = 512
	gidsPerLookup        = 500
)

//go:embed sql/find_urls.sql
var findURLs string

// recovery runs the transactions whose retry is due. Those that call the same branches share a lane, with
// workers of its own, so a branch that hangs or fails holds up only the transactions that use it.
type recovery struct {
	store   *store
	workers sync.WaitGroup
	// places are given out in turn, so when they run short each lane still gets its share.
	places *semaphore.Weighted

	mutex sync.Mutex
	lanes map[string]*lane
	// taken has the gids that wait in a lane or are running.
	taken map[string]bool
}

type lane struct {
	waiting []string
	workers int
}

// recoverDue returns once ctx has ended and so have the recoveries under way.
// When idle it costs one small query for each poll.
func (s *store) recoverDue(ctx context.Context) {
	r := &recovery{store: s, places: semaphore.NewWeighted(maxRecoveries), lanes: map[string]*lane{}, taken: map[string]bool{}}
	loop.Every(ctx, "recovery of transactions", pollInterval, nil, r.poll)
	r.workers.Wait()
}

func (r *recovery) poll(ctx context.Context) error {
	var due []string
	_, err := r.store.query(func(db *gorm.DB) *gorm.DB {
		return db.Table("trans_global FORCE INDEX (by_status)").Where("status IN ? AND next_cron_time <= ?", unfinished, time.Now()).
			Order("next_cron_time").Pluck("gid", &due)
	})
	if err != nil {
		return err
	}
	r.mutex.Lock()
	due = slices.DeleteFunc(due, func(gid string) bool { return r.taken[gid] })
	r.mutex.Unlock()
	for gids := range slices.Chunk(due, gidsPerLookup) {
		branches, err := r.store.branchesOf(gids)
		if err != nil {
			return err
		}
		for _, gid := range gids {
			r.enqueue(ctx, strings.Join(slices.Sorted(maps.Keys(branches[gid])), " "), gid)
		}
	}
	return nil
}

// branchesOf gives the hosts and paths that each transaction may call. A query may differ for each gid, and is left out.
func (s *store) branchesOf(gids []string) (map[string]map[string]bool, error) {
	var calls []struct{ Gid, URL string }
	_, err := s.query(func(db *gorm.DB) *gorm.DB { return db.Raw(findURLs, gids, gids).Scan(&calls) })
	branches := map[string]map[string]bool{}
	for _, gid := range gids {
		branches[gid] = map[string]bool{}
	}
	for _, call := range calls {
		if address, err := url.Parse(call.URL); err == nil {
			branches[call.Gid][address.Host+address.Path] = true
		}
	}
	return branches, err
}

func (r *recovery) enqueue(ctx context.Context, laneName, gid string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	l := r.lanes[laneName]
	if l == nil {
		l = &lane{}
		r.lanes[laneName] = l
	}
	r.taken[gid], l.waiting = true, append(l.waiting, gid)
	if l.workers == maxRecoveriesPerLane {
		return
	}
	l.workers++
	r.workers.Go(func() {
		for gid, more := r.next(laneName, nil); more && r.places.Acquire(ctx, 1) == nil; gid, more = r.next(laneName, &gid) {
			// Whatever fails here leaves the transaction unfinished, and it comes due again.
			_ = dtmimp.CatchP(func() { r.store.runOnce(gid) })
			r.places.Release(1)
		}
	})
}

// next notes that a worker has finished a gid, and gives it another. With none left, the worker leaves the lane.
func (r *recovery) next(laneName string, finished *string) (gid string, found bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if finished != nil {
		delete(r.taken, *finished)
	}
	l := r.lanes[laneName]
	if len(l.waiting) > 0 {
		gid, l.waiting = l.waiting[0], l.waiting[1:]
		return gid, true
	}
	if l.workers--; l.workers == 0 {
		delete(r.lanes, laneName)
	}
	return "", false
}

// runOnce lets DTM take a transaction as far as its branches allow.
func (s *store) runOnce(gid string) {
	dtmimp.E2P(s.claim(gid))
	transaction := &dtmsvr.TransGlobal{TransGlobalStore: *s.FindTransGlobalStore(gid)}
	transaction.WaitResult = true
	_ = transaction.Process(s.FindBranches(gid)) // the failed calls are recorded
}
