package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"seckill/internal/jsonx"
	"seckill/stock-svc/stockapi"
)

// One node of a cluster may be frozen, and the sales of the others must not wait long for it.
const statesPatience = time.Second

var stateScript = script("state", "record", "gate")

// State is how a sale's gate stands. Only Now is set if it is not ready.
type State struct {
	Now   time.Time
	Ready bool
	// Sale is the row that the gate took its terms from, with the units that the gate has left as Available.
	// Those are below zero if a lower total has overtaken queued purchases.
	Sale stockapi.Sale
	// Units has the gate's counters for each variant.
	Units map[string]Units
	// Queued, Ordered and Stranded count purchases. Ordered includes the undecided ones.
	Queued, Ordered, Stranded int64
	// QueueIsEmpty is about the whole shard.
	QueueIsEmpty bool
	// Touched is when the gate last admitted a purchase or got new terms.
	Touched time.Time
	// Changes rises with every write to the gate, and Generation with every rebuild or adjustment.
	Changes, Generation int64
	// Doubted is set once a database has refused what the gate admitted, until the next rebuild.
	Doubted bool
	// Orphans is not empty if a rebuild has found holds whose transactions may have lost their settler.
	Orphans string
	Epoch   int64

	fields map[string]string
}

// Units is what a gate counts of one variant.
type Units struct {
	// Taken is what all purchases have, and Queued the part of it that queued ones have.
	Taken, Queued int64
	// Returned is all that has ever come back.
	Returned int64
}

// Remaining is the units of a variant that the gate has left.
func (s State) Remaining(variant string) int64 {
	return number(s.fields["total:"+variant]) - s.Units[variant].Taken
}

// State reads a sale's gate, and builds it first if need be.
func (s *Sales) State(ctx context.Context, sale string) (state State, err error) {
	err = s.whenReady(ctx, sale, func() error {
		states, err := s.statesIn(ctx, ShardOf(sale), []string{sale})
		if state = states[sale]; err == nil && !state.Ready {
			return errNotReady
		}
		return err
	})
	return state, err
}

// StateAsItIs reads a sale's gate, and builds none.
func (s *Sales) StateAsItIs(ctx context.Context, sale string) (State, error) {
	states, err := s.statesIn(ctx, ShardOf(sale), []string{sale})
	return states[sale], err
}

// States reads gates as they are, by sale. With an error, it still has those whose shards have answered.
func (s *Sales) States(ctx context.Context, sales ...string) (map[string]State, error) {
	ctx, cancel := context.WithTimeout(ctx, statesPatience)
	defer cancel()
	byShard := map[Shard][]string{}
	for _, sale := range sales {
		byShard[ShardOf(sale)] = append(byShard[ShardOf(sale)], sale)
	}
	var reading sync.WaitGroup
	var found [Shards]map[string]State
	var errs [Shards]error
	for shard, sales := range byShard {
		reading.Go(func() { found[shard], errs[shard] = s.statesIn(ctx, shard, sales) })
	}
	reading.Wait()
	states := make(map[string]State, len(sales))
	for _, ofShard := range found {
		maps.Copy(states, ofShard)
	}
	return states, errors.Join(errs[:]...)
}

func (s *Sales) statesIn(ctx context.Context, shard Shard, sales []string) (map[string]State, error) {
	gates := make([]string, len(sales))
	for i, sale := range sales {
		gates[i] = s.store.gateKey(sale)
	}
	reply, err := s.store.read(ctx, shard, s.store.onShard(stateScript, shard, gates)).Slice()
	if err != nil {
		return nil, fmt.Errorf("read gates: %w", err)
	}
	states := make(map[string]State, len(sales))
	for i, pairs := range reply[2:] {
		state := parseState(pairs.([]any))
		state.Now, state.QueueIsEmpty = time.UnixMilli(reply[0].(int64)).UTC(), reply[1] == int64(1)
		states[sales[i]] = state
	}
	return states, nil
}

// parseState leaves Sale empty if the gate's copy is unreadable. WrongTerms then names it, and the reconciler writes it again.
func parseState(pairs []any) State {
	if len(pairs) == 0 {
		return State{}
	}
	fields := make(map[string]string, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		fields[pair[0].(string)] = pair[1].(string)
	}
	state := State{
		Ready: true, fields: fields, Units: map[string]Units{}, Epoch: number(fields["epoch"]),
		Queued: number(fields["queued"]), Ordered: number(fields["ordered"]), Stranded: number(fields["stranded"]),
		Touched: time.UnixMilli(number(fields["touched"])), Changes: number(fields["changes"]), Generation: number(fields["generation"]),
		Doubted: fields["doubted"] != "", Orphans: fields["orphans"],
	}
	_ = jsonx.Unmarshal([]byte(fields["sale"]), &state.Sale)
	state.Sale.Available = 0
	for i, offer := range state.Sale.Offers() {
		units := Units{Taken: number(fields["taken:"+offer.ID]), Queued: number(fields["queued:"+offer.ID]), Returned: number(fields["returned:"+offer.ID])}
		state.Units[offer.ID] = units
		state.Sale.Available += offer.Total - units.Taken
		if len(state.Sale.Variants) > 0 {
			state.Sale.Variants[i].Available = offer.Total - units.Taken
		}
	}
	return state
}
