// Package experiments holds the lab's experiments. Each is one file, which states a prediction and
// then plays its story on a throw-away stack of the real services. docs/lab.md leads through them.
package experiments

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"seckill/internal/batch"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

// All lists the experiments in the order of the guide. A new one is a file and a line here.
var All = []Experiment{
	twoWrites,
	lostReply,
	commit,
	orderRefuses,
	stockRefuses,
	orchestratorKilled,
	middleState,
	tccTimeout,
	doomedPurchase,
	duplicate,
	earlyUndo,
	lateAction,
	slowRefusal,
	outbox,
	checkThenAct,
	buyerRetry,
	wrongGate,
	stampede,
	redisWiped,
	badPurchase,
	fastAndSlow,
	rabbitMQKilled,
	xaInDoubt,
	atRollback,
	atDirtyWrite,
	senderDies,
}

// Experiment is a prediction and the story that tests it.
type Experiment struct {
	Name, Title string
	Prediction  string
	// Only is set if the story fits one mode alone, and Why then gives the reason.
	Only batch.Mode
	Why  string
	// Plays is set if the story picks its patterns itself, so that a mode means nothing to it. It names them, as "saga, then tcc".
	Plays string
	// Stack shapes the stack. Its zero value runs every role in one process.
	Stack rig.Options
	// Needs, if set, returns an error that names a program which is not installed.
	Needs func() error
	Story func(*stage.Stage)
}

// Modes lists the modes in which a run of the experiment differs. The first is its default.
func (e Experiment) Modes() []batch.Mode {
	switch {
	case e.Only != "":
		return []batch.Mode{e.Only}
	case e.Plays != "":
		return []batch.Mode{batch.Saga}
	}
	return []batch.Mode{batch.Saga, batch.TCC}
}

// Find returns the experiment with a name.
func Find(name string) (Experiment, error) {
	if i := slices.IndexFunc(All, func(e Experiment) bool { return strings.EqualFold(e.Name, strings.TrimSpace(name)) }); i >= 0 {
		return All[i], nil
	}
	return Experiment{}, fmt.Errorf("there is no experiment %q; `seckill lab list` names them", name)
}

// List writes one experiment a line, name first.
func List(out io.Writer) error {
	var text strings.Builder
	for _, e := range All {
		fmt.Fprintf(&text, "%-20s %s", e.Name, e.Title)
		if e.Only != "" {
			fmt.Fprintf(&text, " (%s only)", e.Only)
		}
		text.WriteByte('\n')
	}
	_, err := io.WriteString(out, text.String())
	return err
}
