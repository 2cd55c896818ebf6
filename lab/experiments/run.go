package experiments

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"

	"seckill/internal/batch"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/stack/servers"
)

// ErrNotAsPredicted is the error of an experiment that ran to its end with another result.
var ErrNotAsPredicted = errors.New("the experiment did not go as predicted")

// Options says how to run an experiment.
type Options struct {
	// Mode may be empty, for the experiment's default.
	Mode batch.Mode
	// Step waits for a line from In before each step, and Keep leaves the stack up until the context ends.
	Step, Keep bool
	In         io.Reader
	Out        io.Writer
	// Binary and Servers are those of rig.Options.
	Binary  string
	Servers *servers.Addresses
}

// Run plays the experiment on a stack of its own, which it then throws away.
func (e Experiment) Run(ctx context.Context, options Options) error {
	mode := cmp.Or(options.Mode, e.Modes()[0])
	if mode != batch.Saga && mode != batch.TCC {
		return fmt.Errorf("the mode must be saga or tcc, not %q", mode)
	}
	if e.Only != "" && mode != e.Only {
		return fmt.Errorf("%s runs only with --mode %s, because %s", e.Name, e.Only, e.Why)
	}
	if e.Needs != nil {
		if err := e.Needs(); err != nil {
			return err
		}
	}
	out := screen.New(options.Out)
	e.introduce(out, mode)
	stack := e.Stack
	stack.Binary, stack.Servers, stack.Small = options.Binary, options.Servers, true
	s, err := stage.Start(ctx, stack, out)
	if err != nil {
		return err
	}
	defer s.Close()
	s.Mode = mode

	if options.Step {
		out.Pace(waitForEnter(ctx, options.In, out), func() { e.Story(s) })
	} else {
		e.Story(s)
	}
	if err := cmp.Or(s.Err(), out.Err()); err != nil {
		return err
	}
	err = verdict(out, s.Claims())
	if options.Keep {
		keep(ctx, s, out)
	}
	return err
}

func (e Experiment) introduce(out *screen.Screen, mode batch.Mode) {
	out.Define(stage.Glossary)
	label := string(mode)
	switch {
	case e.Plays != "":
		label = e.Plays
	case e.Only != "":
		label += " only"
	}
	out.Show("%s %s", out.Paint(screen.Bold, e.Title), out.Paint(screen.Dim, "("+label+")"))
	if e.Only != "" {
		out.Show("%s", out.Paint(screen.Dim, screen.Wrap("It has one mode, because "+e.Why+".", 0)))
	}
	out.Show("\n%s %s", out.Paint(screen.Bold, "Prediction"), screen.Wrap(e.Prediction, len("Prediction ")))
}

func verdict(out *screen.Screen, claims stage.Claims) error {
	label := "\n" + out.Paint(screen.Bold, "Verdict") + "    "
	if claims.Broken > 0 || claims.Held == 0 {
		out.Show("%s%s", label, out.Paint(screen.Red, fmt.Sprintf("Not as predicted: %d of %d checks failed.", claims.Broken, claims.Held+claims.Broken)))
		return ErrNotAsPredicted
	}
	out.Show("%s%s", label, out.Paint(screen.Green, fmt.Sprintf("As predicted, in all %d checks.", claims.Held)))
	return nil
}

func keep(ctx context.Context, s *stage.Stage, out *screen.Screen) {
	page := "/sales/" + s.Sale()
	if gid := s.GID(); gid != "" {
		page = "/transactions/" + url.PathEscape(gid)
	}
	out.Show("\nConsole    %s%s\nToken      %s\n\nThe stack stays up until Ctrl-C, and is then thrown away.", s.Rig.ConsoleURL, page, s.Rig.OperatorToken)
	if out.Err() == nil {
		<-ctx.Done()
	}
}

// waitForEnter returns a pause that lasts until a line comes from in. At the end of in it no longer waits.
func waitForEnter(ctx context.Context, in io.Reader, out *screen.Screen) func() bool {
	out.Show("\n%s", out.Paint(screen.Dim, "Press Enter for each step."))
	lines := make(chan struct{})
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			select {
			case lines <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() bool {
		select {
		case _, pressed := <-lines:
			if pressed && out.Terminal && screen.IsTerminal(in) {
				_, _ = io.WriteString(out.Out, "\x1b[A\x1b[2K") // takes back the line that Enter has made
			}
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
}
