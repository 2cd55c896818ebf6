package stage

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/lab/faults"
	"seckill/lab/screen"
	"seckill/stack/rig"
)

const noteColumn = 11

// steps says what each op does in each service.
var steps = map[rig.Role]map[string]string{
	rig.Stock: {"action": "hold", "try": "freeze", "confirm": "hold", "compensate": "give back", "cancel": "give back"},
	rig.Order: {"action": "create", "try": "create unseen", "confirm": "show", "compensate": "remove", "cancel": "remove"},
}

// toDTM and errands name the other calls that the timeline shows. It leaves out those that only poll.
var (
	toDTM   = map[string]string{"prepare": "begin", "registerBranch": "register a branch", "submit": "submit", "abort": "abort"}
	errands = map[string][2]string{
		"/rpc/holds/fail":     {"settler", "record the failure"},
		"/rpc/holds/snapshot": {"api", "read the sale and all its holds"},
		"/rpc/holds/move":     {"relay", "release the hold"},
		"/rpc/outbox/clear":   {"relay", "note that the news was delivered"},
	}
)

// Line adds a call to the timeline.
func (s *Stage) Line(from, to, what string, style screen.Style, result string) {
	if clock, on := s.clock(); on {
		line := fmt.Sprintf("%s  %7s → %-5s  %-46s %s", clock, from, to, what, s.screen.Paint(style, result))
		s.screen.Show("%s", strings.TrimRight(line, " "))
	}
}

// Note adds the storyteller's words to the timeline.
func (s *Stage) Note(format string, args ...any) {
	if clock, on := s.clock(); on {
		s.screen.Show("%s  %s", clock, s.screen.Paint(screen.Yellow, "» "+screen.Wrap(fmt.Sprintf(format, args...), noteColumn+2)))
	}
}

// Say adds the storyteller's words to an act that has too many calls for a timeline.
func (s *Stage) Say(format string, args ...any) {
	s.screen.Show("%*s%s", noteColumn, "", s.screen.Paint(screen.Yellow, "» "+screen.Wrap(fmt.Sprintf(format, args...), noteColumn+2)))
}

// Quiet stops the timeline.
func (s *Stage) Quiet() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.act.began = time.Time{}
}

func (s *Stage) clock() (text string, on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	on = !s.act.began.IsZero() && s.ctx.Err() == nil
	return s.screen.Paint(screen.Dim, fmt.Sprintf("%6d ms", time.Since(s.act.began).Milliseconds())), on
}

// name shortens a gid to T1, T2 and so on. A child keeps its suffix: T1.a.
func (s *Stage) name(gid string) string {
	root, _, _ := strings.Cut(gid, ".")
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.act.gids, root) {
		s.act.gids = append(s.act.gids, root)
	}
	return fmt.Sprint("T", slices.Index(s.act.gids, root)+1, gid[len(root):])
}

// showRequest shows the calls to DTM as they set out, since DTM answers a submit only after it has called the branches.
func (s *Stage) showRequest(call faults.Call) {
	if _, on := s.clock(); on && call.Role == rig.Orchestrator && toDTM[call.Op] != "" {
		s.Line(starter(call.GID), "DTM", s.name(call.GID)+" "+toDTM[call.Op], screen.Plain, "")
	}
}

func (s *Stage) showDelivery(d faults.Delivery) {
	if _, on := s.clock(); !on {
		return
	}
	style, result := resultOf(d)
	if errand, shown := errands[d.Path]; shown && bytes.Contains(d.Body, jsonx.Marshal(s.Sale())) {
		s.Line(errand[0], string(d.Role), errand[1], style, result)
	}
	switch disturbed := d.Copy || d.Fault.DropRequest || d.Fault.DropReply || d.Fault.Overtake; {
	case d.Role == East || d.Role == West:
		s.showBankCall(d, style, result)
	case d.Branch():
		s.showBranchCall(d, style, result)
	case disturbed && d.Role == rig.Orchestrator && toDTM[d.Op] != "":
		s.Line("network", "DTM", s.name(d.GID)+" "+toDTM[d.Op], style, result)
	}
}

func (s *Stage) showStuck(call faults.Call) {
	if call.Branch() {
		s.showBranchCall(faults.Delivery{Call: call}, screen.Red, "stuck on the way")
	} else {
		s.Note("That call is stuck on the way.")
	}
}

func (s *Stage) showBranchCall(d faults.Delivery, style screen.Style, result string) {
	step := fmt.Sprintf("%s (%s)", steps[d.Role][d.Op], strings.Join(Buyers(d.Call), ", "))
	if strings.HasPrefix(d.GID, plainPrefix) {
		s.Line("shop", string(d.Role), step, style, result)
		return
	}
	from, what := "DTM", fmt.Sprintf("%s %s: %s", s.name(d.GID), d.Op, step)
	switch {
	case d.Copy:
		from = "network"
	case d.Fence:
		from, what = "settler", fmt.Sprintf("%s repeat the undo: %s", s.name(d.GID), step)
	case d.Op == "try":
		from = starter(d.GID)
	}
	s.Line(from, string(d.Role), what, style, result)
}

func resultOf(d faults.Delivery) (screen.Style, string) {
	switch {
	case d.Fault.DropRequest:
		return screen.Red, "lost on the way"
	case d.Status == 0:
		return screen.Red, "no answer"
	case d.Fault.DropReply:
		return screen.Red, fmt.Sprint(d.Status, ", but reply lost")
	case d.Status == http.StatusOK:
		return screen.Green, "200"
	case d.Status == http.StatusConflict:
		return screen.Red, "409 refused"
	}
	return screen.Red, fmt.Sprint(d.Status)
}

// starter names whoever began a transaction.
func starter(gid string) string {
	if strings.HasPrefix(gid, labPrefix) {
		return "lab"
	}
	return "settler"
}

// Buyers lists the buyers in the payload of a call to a branch.
func Buyers(call faults.Call) (buyers []string) {
	var purchases batch.Batch
	if jsonx.Unmarshal(call.Body, &purchases) != nil {
		return nil
	}
	for _, purchase := range purchases.All() {
		buyers = append(buyers, purchase.Buyer)
	}
	return buyers
}
