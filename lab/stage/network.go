package stage

import (
	"slices"

	"seckill/lab/faults"
	"seckill/stack/rig"
)

// Match picks calls.
type Match func(faults.Call) bool

// Do matches a saga's action or a TCC's try.
func Do(role rig.Role) Match { return Op(role, "action", "try") }

// Undo matches a saga's compensation or a TCC's cancel, as DTM sends it.
func Undo(role rig.Role) Match {
	return func(call faults.Call) bool { return !call.Fence && Op(role, "compensate", "cancel")(call) }
}

// Op matches the calls to role that have one of ops.
func Op(role rig.Role, ops ...string) Match {
	return func(call faults.Call) bool { return call.Role == role && slices.Contains(ops, call.Op) }
}

// rule is a fault that waits for its calls. The earliest rule that matches a call is the one that applies.
type rule struct {
	match Match
	once  bool
	apply func(faults.Call) faults.Fault
}

func (s *Stage) addRule(added *rule) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.act.rules = append(s.act.rules, added)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.act.rules = slices.DeleteFunc(s.act.rules, func(r *rule) bool { return r == added })
	}
}

// Once has fault happen to the next call that matches.
func (s *Stage) Once(match Match, fault faults.Fault) {
	s.addRule(&rule{match: match, once: true, apply: func(faults.Call) faults.Fault { return fault }})
}

// Cut loses every request that matches, until mend is called or the act ends.
func (s *Stage) Cut(match Match) (mend func()) {
	return s.addRule(&rule{match: match, apply: func(faults.Call) faults.Fault { return faults.Fault{DropRequest: true} }})
}

// Deliveries returns the calls since Begin that match and that the service has answered.
func (s *Stage) Deliveries(match Match) []faults.Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.act.deliveries), func(d faults.Delivery) bool { return d.Status == 0 || !match(d.Call) })
}

// Delivered waits until the service has answered a call that matches, and returns the first.
func (s *Stage) Delivered(match Match) (first faults.Delivery) {
	s.Until("a call to be answered", func() bool {
		found := s.Deliveries(match)
		if len(found) > 0 {
			first = found[0]
		}
		return len(found) > 0
	})
	return first
}

// Repeat delivers a copy of a call, and returns the status of the answer.
func (s *Stage) Repeat(call faults.Call) int {
	if s.ctx.Err() != nil {
		return 0
	}
	return s.network.Repeat(call)
}

// AwaitLateCalls waits until the calls that were overtaken, and are no longer held, have been answered.
func (s *Stage) AwaitLateCalls() {
	s.Until("the late calls to arrive", func() bool { return s.network.Pending() == 0 })
}

func (s *Stage) onCall(call faults.Call) faults.Fault {
	s.showRequest(call)
	s.mu.Lock()
	apply := func(faults.Call) faults.Fault { return faults.Fault{} }
	if i := slices.IndexFunc(s.act.rules, func(r *rule) bool { return r.match(call) }); i >= 0 {
		if apply = s.act.rules[i].apply; s.act.rules[i].once {
			s.act.rules = slices.Delete(s.act.rules, i, i+1)
		}
	}
	s.mu.Unlock()
	fault := apply(call)
	if fault.Overtake {
		s.showStuck(call)
	}
	return fault
}

func (s *Stage) onDelivery(delivery faults.Delivery) {
	s.showDelivery(delivery)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.act.began.IsZero() {
		s.act.deliveries = append(s.act.deliveries, delivery)
	}
}
