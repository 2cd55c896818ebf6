package gate

import (
	"context"
	"fmt"
	"time"

	"seckill/internal/jsonx"
	"seckill/stock-svc/stockapi"
)

var stateScript = script("state")

// State is how a sale's gate stands. Only Now is set if it is not built.
type State struct {
	Now   time.Time
	Built bool
	// Sale is the row that the gate took its terms from. Its Available is out of date.
	Sale stockapi.Sale
	// Remaining is below zero if a withdrawal has overtaken queued purchases.
	Remaining int64
	// Changes rises with every write to the gate.
	Changes         int64
	Queued, Ordered int64
	// Suspect is set once a database has refused what the gate admitted.
	Suspect bool
	// Unverified is set if the gate was built after a loss of data, when transactions may have lost their settler.
	Unverified bool
}

// State reads a sale's gate, building it first if need be.
func (g *Gate) State(ctx context.Context, sale string) (state State, err error) {
	err = g.whenBuilt(ctx, sale, func() error {
		states, err := g.States(ctx, sale)
		if state = states[sale]; err == nil && !state.Built {
			return errNoGate
		}
		return err
	})
	return state, err
}

// States reads the gates of sales as they are, by sale.
func (g *Gate) States(ctx context.Context, sales ...string) (map[string]State, error) {
	var keys [Shards][]string
	var names [Shards][]any
	for _, sale := range sales {
		number := ShardOf(sale)
		if keys[number] == nil {
			keys[number] = []string{g.shards[number].queue}
		}
		keys[number], names[number] = append(keys[number], g.shards[number].gate(sale)), append(names[number], sale)
	}
	states := make(map[string]State, len(sales))
	for number := range keys {
		if keys[number] == nil {
			continue
		}
		reply, err := stateScript.Run(ctx, g.redis, keys[number], names[number]...).Slice()
		if err != nil {
			return nil, fmt.Errorf("read gates: %w", err)
		}
		for i, fields := range reply[1].([]any) {
			state, err := parseState(fields.([]any))
			if err != nil {
				return nil, err
			}
			state.Now = time.UnixMilli(reply[0].(int64)).UTC()
			states[names[number][i].(string)] = state
		}
	}
	return states, nil
}

func parseState(fields []any) (State, error) {
	if len(fields) == 0 {
		return State{}, nil
	}
	state := State{
		Built: true, Changes: number(fields[2]), Suspect: fields[3] != nil, Unverified: fields[4] != nil,
		Queued: number(fields[5]), Ordered: number(fields[6]),
	}
	sale, _ := fields[0].(string)
	err := jsonx.Unmarshal([]byte(sale), &state.Sale)
	state.Remaining = state.Sale.Total - number(fields[1])
	return state, err
}
