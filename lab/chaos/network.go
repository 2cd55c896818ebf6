package chaos

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
	"seckill/lab/faults"
	"seckill/stack/rig"
	"seckill/stock-svc/stockapi"
)

const (
	// Beyond every caller's timeout, so that a late call meets its own retry or its undo.
	maxLateness = 6 * time.Second
	// Enough for DTM to get a refusal and compensate.
	raceLead = 250 * time.Millisecond
)

func onCalls(rule faults.Rule) strike {
	return func(ctx context.Context, r *run, f fault) error {
		r.network.SetRule(rule)
		defer r.network.SetRule(nil)
		return loop.Sleep(ctx, f.lasts)
	}
}

// Which calls are hit is not seeded, since their order is not.
func oneIn(n int, fault faults.Fault) faults.Fault {
	if rand.IntN(n) == 0 {
		return fault
	}
	return faults.Fault{}
}

// lateness is mostly short, and at times very long.
func lateness() time.Duration { return rand.N(maxLateness >> rand.IntN(8)) }

func dropRequests(faults.Call) faults.Fault { return oneIn(4, faults.Fault{DropRequest: true}) }

func dropReplies(faults.Call) faults.Fault { return oneIn(4, faults.Fault{DropReply: true}) }

func delayCalls(faults.Call) faults.Fault { return oneIn(4, faults.Fault{Delay: lateness()}) }

func reorderCalls(faults.Call) faults.Fault {
	return oneIn(4, faults.Fault{Delay: lateness(), Overtake: true})
}

func repeatCalls(faults.Call) faults.Fault {
	return oneIn(2, faults.Fault{Repeats: []time.Duration{0, lateness()}})
}

// raceRefusals sets up the race that chance would hardly find. A repeated submit has DTM run a saga twice
// at once. One run is refused and compensates, while the other's action is still on its way to the stock.
func raceRefusals(ctx context.Context, r *run, f fault) error {
	var seen sync.Map
	rule := func(call faults.Call) faults.Fault {
		if call.Op == "submit" {
			return faults.Fault{Repeats: []time.Duration{raceLead / 10}}
		}
		if call.Role == rig.Stock && call.Op == "action" {
			if _, again := seen.LoadOrStore(call.GID, true); !again {
				return faults.Fault{Delay: raceLead}
			}
		}
		return faults.Fault{}
	}
	return amidRefusals(ctx, r, f, onCalls(rule))
}

// raceWipe wipes Redis under settlers that are about to record failures, and lets those land after the rebuild.
func raceWipe(ctx context.Context, r *run, f fault) error {
	rule := func(call faults.Call) faults.Fault {
		if call.Path == string(stockapi.Fail) {
			return faults.Fault{Delay: f.lasts}
		}
		return faults.Fault{}
	}
	return amidRefusals(ctx, r, f, onCalls(rule), wipe)
}

// amidRefusals strikes while the gates admit what the databases must refuse.
func amidRefusals(ctx context.Context, r *run, f fault, parts ...strike) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, part := range append(parts, raiseGates, forgetBuyers) {
		group.Go(func() error { return part(ctx, r, f) })
	}
	return group.Wait()
}
