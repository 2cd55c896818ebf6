package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"seckill/internal/batch"
	"seckill/lab/experiments"
)

type labListCommand struct{}

func (labListCommand) Run() error { return experiments.List(os.Stdout) }

// playFlags is what `lab run` and `lab inject` share.
type playFlags struct {
	Mode *string `enum:"saga,tcc" placeholder:"MODE" help:"saga or tcc. The default is saga, unless the experiment has only tcc."`
	Step bool    `help:"Wait for Enter before each step."`
	Keep bool    `help:"Afterwards, leave the console up on the transaction until Ctrl-C."`
}

func (f playFlags) play(ctx context.Context, experiment experiments.Experiment) error {
	options := experiments.Options{Step: f.Step, Keep: f.Keep, In: os.Stdin, Out: os.Stdout}
	if f.Mode != nil {
		options.Mode = batch.Mode(*f.Mode)
	}
	return onThrowAwayStack(ctx, func(ctx context.Context) error { return experiment.Run(ctx, options) })
}

type labRunCommand struct {
	Name string `arg:"" help:"An experiment from 'seckill lab list'."`
	playFlags
}

func (c labRunCommand) Run(ctx context.Context) error {
	experiment, err := experiments.Find(c.Name)
	if err != nil {
		return err
	}
	return c.play(ctx, experiment)
}

type labInjectCommand struct {
	Fault string `arg:"" help:"What happens to the call."`
	Call  string `arg:"" help:"The call, as receiver.step."`
	playFlags
}

// Help lists the choices in `seckill lab inject --help`.
func (labInjectCommand) Help() string {
	text := "Faults:\n\n"
	for _, fault := range experiments.Faults {
		text += fmt.Sprintf("  %-15sthe call %s\n", fault.Name, fault.Effect)
	}
	text += "\nCalls:"
	for _, call := range experiments.Targets {
		text += " " + call.Name
	}
	return text
}

func (c labInjectCommand) Run(ctx context.Context) error {
	experiment, err := experiments.Inject(c.Fault, c.Call)
	if err != nil {
		return err
	}
	return c.play(ctx, experiment)
}

// onThrowAwayStack lets run clean up also when the terminal is closed, or the reader of a pipe has gone.
func onThrowAwayStack(ctx context.Context, run func(context.Context) error) error {
	const interrupted = 128 + exitCode(syscall.SIGINT)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the write then fails, instead of ending the program
	// The lab serves its banks itself, and they would warn of the faults that it causes.
	slog.SetLogLoggerLevel(slog.LevelError)
	err := run(ctx)
	if err != nil && ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
		return interrupted
	}
	return err
}
