package experiments

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/lab/faults"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

// Target is a call of a purchase's transaction at which a fault can be injected.
type Target struct {
	Name     string
	from, to rig.Role
	op       string
	// mode is empty for a call that both modes make, and rollback is set for one that only a rollback makes.
	mode     batch.Mode
	rollback bool
}

// Targets lists the calls in the order in which a transaction makes them.
var Targets = []Target{
	{"dtm.submit", rig.API, rig.Orchestrator, "submit", "", false},
	{"stock.action", rig.Orchestrator, rig.Stock, "action", batch.Saga, false},
	{"order.action", rig.Orchestrator, rig.Order, "action", batch.Saga, false},
	{"order.compensate", rig.Orchestrator, rig.Order, "compensate", batch.Saga, true},
	{"stock.compensate", rig.Orchestrator, rig.Stock, "compensate", batch.Saga, true},
	{"dtm.begin", rig.API, rig.Orchestrator, "prepare", batch.TCC, false},
	{"dtm.register", rig.API, rig.Orchestrator, "registerBranch", batch.TCC, false},
	{"stock.try", rig.API, rig.Stock, "try", batch.TCC, false},
	{"order.try", rig.API, rig.Order, "try", batch.TCC, false},
	{"order.confirm", rig.Orchestrator, rig.Order, "confirm", batch.TCC, false},
	{"stock.confirm", rig.Orchestrator, rig.Stock, "confirm", batch.TCC, false},
	{"dtm.abort", rig.API, rig.Orchestrator, "abort", batch.TCC, true},
	{"order.cancel", rig.Orchestrator, rig.Order, "cancel", batch.TCC, true},
	{"stock.cancel", rig.Orchestrator, rig.Stock, "cancel", batch.TCC, true},
}

func (t Target) matches(call faults.Call) bool {
	return call.Role == t.to && call.Op == t.op && !call.Fence
}

// Fault is something that can happen to one call.
type Fault struct {
	Name, Effect string
	// around calls buy, which returns once the purchase has been sent, and end, which returns once it has ended.
	around func(s *stage.Stage, call Target, buy, end func())
}

// Faults lists what can be injected.
var Faults = []Fault{
	{"lose-request", "is lost on its way", inTheNetwork(faults.Fault{DropRequest: true})},
	{"lose-reply", "has its effect, but its reply is lost", inTheNetwork(faults.Fault{DropReply: true})},
	{"repeat", "arrives a second time, after the purchase has ended", repeatAtTheEnd},
	{"delay", "is stuck in the network until the purchase has ended", delayToTheEnd},
	{"kill-caller", "arrives, but its caller has been killed meanwhile", func(s *stage.Stage, call Target, buy, end func()) {
		killDuring(s, call, call.from, faults.Fault{Delay: time.Millisecond}, buy, end) // a delayed request outlives its caller
	}},
	{"kill-receiver", "finds that its receiver has been killed", func(s *stage.Stage, call Target, buy, end func()) {
		killDuring(s, call, call.to, faults.Fault{DropRequest: true}, buy, end)
	}},
}

// Inject returns the experiment in which one fault happens to one call of one purchase.
func Inject(faultName, callName string) (Experiment, error) {
	fault, faultErr := pick("fault", faultName, Faults, func(f Fault) string { return f.Name })
	call, callErr := pick("call", callName, Targets, func(t Target) string { return t.Name })
	if err := cmp.Or(faultErr, callErr); err != nil {
		return Experiment{}, err
	}
	story, outcome := "Ann buys a unit.", "ordered"
	if call.rollback {
		story, outcome = "Ann asks for a unit more than her limit, so that there is a rollback.", "failed: limit_reached"
	}
	return Experiment{
		Name: "the call " + call.Name, Title: fault.Name + " at " + call.Name, Only: call.mode, Why: "the other mode has no such call",
		Prediction: fmt.Sprintf("%s The call %s %s. The databases end in agreement, and Ann is told what she would have been told without the fault.",
			story, call.Name, fault.Effect),
		Stack: rig.Options{Apart: true},
		Story: func(s *stage.Stage) {
			s.Act("The call " + call.Name + " " + fault.Effect)
			s.ShowBarriers()
			s.Sell(3)
			if call.rollback {
				s.Buy("ann").Outcome()
			}
			s.Begin()
			var ann stage.Purchase
			var told string
			fault.around(s, call, func() {
				if call.rollback {
					s.Forget("ann")
				}
				ann = s.Buy("ann")
			}, func() { told = ann.Outcome() })
			s.ExpectUnits(s.End(), 1, 1)
			s.Expect("ann is told", told, outcome)
		},
	}, nil
}

func pick[Choice any](what, name string, choices []Choice, nameOf func(Choice) string) (none Choice, _ error) {
	var names []string
	for _, choice := range choices {
		names = append(names, nameOf(choice))
	}
	if i := slices.Index(names, name); i >= 0 {
		return choices[i], nil
	}
	return none, fmt.Errorf("there is no %s %q; choose from %s", what, name, strings.Join(names, ", "))
}

func inTheNetwork(fault faults.Fault) func(*stage.Stage, Target, func(), func()) {
	return func(s *stage.Stage, call Target, buy, end func()) {
		caught := s.TrapFirst(call.matches)
		buy()
		caught.Await()
		caught.Open(fault)
		end()
	}
}

func repeatAtTheEnd(s *stage.Stage, call Target, buy, end func()) {
	buy()
	end()
	s.Note("A second copy of the call arrives.")
	s.Repeat(s.Delivered(call.matches).Call)
}

func delayToTheEnd(s *stage.Stage, call Target, buy, end func()) {
	stuck := make(chan struct{})
	inTheNetwork(faults.Fault{Hold: stuck, Overtake: true})(s, call, buy, end)
	s.Note("The call that was stuck arrives.")
	close(stuck)
	s.AwaitLateCalls()
}

func killDuring(s *stage.Stage, call Target, victim rig.Role, fate faults.Fault, buy, end func()) {
	caught := s.TrapFirst(call.matches)
	buy()
	caught.Await()
	s.Kill(victim)
	caught.Open(fate)
	if !fate.DropRequest {
		s.Delivered(call.matches)
	}
	s.Rows("Now")
	s.Restart(victim)
	end()
}
