package reconcile

import (
	"context"
	"log/slog"

	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/stock-svc/stockapi"
)

// Past this many stuck purchases, the rest count as if nothing were known of their holds.
const maxStuckKeys = 2000

// Mender puts one sale's gate right. The reconciler calls it when it finds a fault, and the repair when it is asked to.
type Mender struct {
	gates     gate.Gates
	databases outcomes.Finder
}

// NewMender returns a mender.
func NewMender(gates gate.Gates, databases outcomes.Finder) *Mender {
	return &Mender{gates: gates, databases: databases}
}

// Mend rebuilds a gate's records and terms, and then corrects whatever is still wrong with its count of units.
func (m *Mender) Mend(ctx context.Context, sale string) error {
	if err := m.gates.Rebuilder.Rebuild(ctx, sale); err != nil {
		return err
	}
	return m.adjust(ctx, sale)
}

func (m *Mender) mendIfWrong(ctx context.Context, sale string) error {
	found, err := m.measure(ctx, sale)
	if err != nil || len(found.drift) == 0 && !needsRebuild(found.row, found.state) {
		return err
	}
	if err := m.gates.Rebuilder.TryRebuild(ctx, sale); err != nil {
		return err
	}
	return m.adjust(ctx, sale)
}

func (m *Mender) adjust(ctx context.Context, sale string) error {
	found, err := m.measure(ctx, sale)
	if err != nil || len(found.drift) == 0 {
		return err
	}
	if err := m.gates.Rebuilder.Adjust(ctx, found.row, found.state, found.drift); err != nil {
		return err
	}
	slog.Info("gate's count of taken units corrected", "sale", sale, "by", found.drift)
	return nil
}

func needsRebuild(row stockapi.Sale, state gate.State) bool {
	return state.Ready && (state.Doubted || row.Epoch < state.Epoch || state.Queued != 0 && state.QueueIsEmpty)
}

// measurement is how far a gate's count of taken units is off for certain, by variant.
type measurement struct {
	state gate.State
	row   stockapi.Sale
	drift map[string]int64
}

// measure needs no quiet moment. It reads the gate before and after the stock database, and works out the fewest and the
// most units that the database can have held in between if the gate is right:
//
//	at most   all that the gate has taken, since it takes a unit before the database does, and returns it after
//	at least  the units of the purchases that have left the queue, less those on their way back to the gate
//
// Only what lies outside those bounds is drift. They meet when nothing is queued or coming back, as in a sale that is sold out.
func (m *Mender) measure(ctx context.Context, sale string) (found measurement, err error) {
	before, err := m.gates.Sales.StateAsItIs(ctx, sale)
	if err != nil || !before.Ready {
		return found, err
	}
	query := stockapi.BalanceQuery{Sales: []string{sale}}
	if before.Queued > 0 {
		if query.Keys, err = m.stuckKeys(ctx, sale); err != nil {
			return found, err
		}
	}
	balance, err := stockapi.ReadBalance.Call(ctx, m.databases.Stock, query)
	row, exists := balance.Sales[sale]
	if err != nil || !exists {
		return found, err
	}
	least := map[string]int64{}
	for variant, units := range before.Units {
		least[variant] = units.Taken - units.Queued
	}
	// A stuck purchase stays in the queue, and would otherwise hide a drift of its size for good.
	for _, hold := range balance.Holds {
		least[hold.Variant] += hold.LiveUnits()
	}
	var undelivered map[string]int64
	for _, offer := range row.Offers() {
		if undelivered == nil && offer.Total-offer.Available < least[offer.ID] {
			if undelivered, err = orderapi.UndeliveredUnits.Call(ctx, m.databases.Orders, sale); err != nil {
				return found, err
			}
		}
	}
	after, err := m.gates.Sales.StateAsItIs(ctx, sale)
	if err != nil || after.Generation != before.Generation || after.Epoch != before.Epoch || !after.Ready {
		return found, err
	}
	found = measurement{state: before, row: row, drift: map[string]int64{}}
	for _, offer := range row.Offers() {
		if _, known := before.Units[offer.ID]; !known {
			continue // The gate has yet to get the terms that have this variant.
		}
		held, returned := offer.Total-offer.Available, after.Units[offer.ID].Returned-before.Units[offer.ID].Returned
		least, most := least[offer.ID]-returned-undelivered[offer.ID], after.Units[offer.ID].Taken+returned
		if held < least {
			found.drift[offer.ID] = held - least
		} else if held > most {
			found.drift[offer.ID] = held - most
		}
	}
	return found, nil
}

func (m *Mender) stuckKeys(ctx context.Context, sale string) (keys []stockapi.Key, _ error) {
	stuck, err := m.gates.Queue.StuckBatchesOf(ctx, sale)
	seen := map[stockapi.Key]bool{}
	for i := 0; i < len(stuck) && err == nil && len(keys) < maxStuckKeys; i++ {
		stuck[i].Purchases, err = m.gates.Queue.StillQueued(ctx, sale, stuck[i].Purchases)
		for _, key := range stockapi.Keys(stuck[i].Purchases) {
			if !seen[key] {
				seen[key], keys = true, append(keys, key)
			}
		}
	}
	return keys, err
}
