// Package audit compares a sale's gate and both databases, and repairs what it finds.
//
// The three have no common moment, so a difference between them is only a suspect. It counts as
// damage once it has been read again, unchanged, after all the work that could explain it has ended.
package audit

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/internal/reconcile"
	"seckill/seckill-api/internal/relay"
	"seckill/seckill-api/internal/settle"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const (
	// Each scan has three database connections, and up to maxSuspects in memory.
	maxScans    = 2
	maxSuspects = 20_000
	// MariaDB may scan a table for a list of 1,000 values or more.
	keysPerCall = 900
	// The relay and the reconciler end their work within about a second, which is worth waiting for.
	patience = 1500 * time.Millisecond
	poll     = 100 * time.Millisecond
)

// Config is what an auditor reads and repairs through.
type Config struct {
	Gates         gate.Gates
	Stock, Orders rpc.Client
	DTM           dtmapi.Client
	Transactions  *purchase.Transactions
	Settler       *settle.Settler
	Relay         *relay.Relay
	Mender        *reconcile.Mender
	// Retention is how long DTM remembers a transaction.
	Retention time.Duration
}

// Auditor audits and repairs sales. Any number may work on one sale at once.
type Auditor struct {
	Config
	scans *semaphore.Weighted
	// orphanSearches has an orphanSearch for each sale in which one is unfinished.
	orphanSearches sync.Map
	// stubbornOrphans has the sales whose orphans the reconciler could not undo at its last try. An audit reports those.
	stubbornOrphans sync.Map
}

// New returns an auditor.
func New(config Config) *Auditor {
	return &Auditor{Config: config, scans: semaphore.NewWeighted(maxScans)}
}

// Audit reports a sale's damage. It changes nothing in either database.
func (a *Auditor) Audit(ctx context.Context, sale string) (shopapi.Audit, error) {
	seen, err := a.inspectPatiently(ctx, sale)
	if err != nil {
		return shopapi.Audit{}, err
	}
	return seen.report(), nil
}

// inspection is one look at a sale.
type inspection struct {
	*Auditor
	sale   stockapi.Sale
	before gate.State
	// remedy and by are those of a repair.
	remedy batch.Remedy
	by     stockapi.Author

	holdUnits, orderUnits map[string]int64
	// liveUnits sums the live holds by variant.
	liveUnits map[string]int64
	suspects  []suspect
	// suspectBuyers maps a buyer whose count looks wrong to their live orders.
	suspectBuyers map[string][]string
	// unexamined counts the suspects past maxSuspects.
	unexamined int

	// moving is set once anything is found to be queued, owed or changing.
	moving   bool
	inFlight map[string]bool
	damage   []damage
}

func (a *Auditor) inspectPatiently(ctx context.Context, sale string) (*inspection, error) {
	for deadline := time.Now().Add(patience); ; {
		seen, err := a.inspect(ctx, sale)
		if err != nil || seen.settled() || seen.before.Queued > 0 || time.Now().After(deadline) {
			return seen, err
		}
		if err := loop.Sleep(ctx, poll); err != nil {
			return nil, err
		}
	}
}

func (a *Auditor) inspect(ctx context.Context, sale string) (*inspection, error) {
	in, err := a.begin(ctx, sale)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{in.scan, in.confirmPairs, in.checkCounters, in.checkBatches, in.checkGate} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (a *Auditor) begin(ctx context.Context, sale string) (*inspection, error) {
	if err := a.Gates.Rebuilder.Upgrade(ctx, sale); err != nil {
		return nil, err
	}
	before, err := a.Gates.Sales.StateAsItIs(ctx, sale)
	return &inspection{
		Auditor: a, sale: stockapi.Sale{ID: sale}, before: before,
		liveUnits: map[string]int64{}, holdUnits: map[string]int64{}, orderUnits: map[string]int64{}, suspectBuyers: map[string][]string{}, inFlight: map[string]bool{},
		// The reconciler already knows of a gate that is doubted or has orphans, and is at work on it.
		moving: before.Queued > 0 || before.Doubted || before.Orphans != "",
	}, err
}

func (in *inspection) settled() bool { return !in.moving && len(in.inFlight) == 0 }
