package stage

import (
	"sync"

	"seckill/lab/faults"
)

// Trap keeps requests waiting in the network.
type Trap struct {
	stage  *Stage
	remove func()
	caught chan faults.Call
	opened chan struct{}
	fate   faults.Fault
}

// Trap catches every request that matches, until it is opened.
func (s *Stage) Trap(match Match) *Trap { return s.trap(&rule{match: match}) }

// TrapFirst catches one request, and lets the later ones overtake it.
func (s *Stage) TrapFirst(match Match) *Trap { return s.trap(&rule{match: match, once: true}) }

func (s *Stage) trap(catch *rule) *Trap {
	t := &Trap{stage: s, caught: make(chan faults.Call, 1), opened: make(chan struct{})}
	var first sync.Once
	catch.apply = func(call faults.Call) faults.Fault {
		first.Do(func() { t.caught <- call })
		select {
		case <-t.opened:
			return t.fate
		case <-s.ctx.Done():
			return faults.Fault{DropRequest: true}
		}
	}
	t.remove = s.addRule(catch)
	return t
}

// Await waits until the trap has caught a request, and returns its gid.
func (t *Trap) Await() (gid string) {
	t.stage.Until("a call that the story holds back", func() bool {
		select {
		case call := <-t.caught:
			gid = call.GID
			return true
		default:
			return false
		}
	})
	return gid
}

// Open lets what was caught go on, to meet fate.
func (t *Trap) Open(fate faults.Fault) {
	t.remove()
	t.fate = fate
	close(t.opened)
}

// Release delivers what was caught.
func (t *Trap) Release() { t.Open(faults.Fault{}) }

// Drop loses what was caught.
func (t *Trap) Drop() { t.Open(faults.Fault{DropRequest: true}) }
