package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"seckill/internal/batch"
	"seckill/lab/experiments"
)

type labListCommand struct{}

func (labListCommand) Run() error { return experiments.List(os.Stdout) }

type labRunCommand struct {
	Name string  `arg:"" help:"An experiment from 'seckill lab list'."`
	Mode *string `enum:"saga,tcc" placeholder:"MODE" help:"saga or tcc. The default is saga, unless the experiment has only tcc."`
	Step bool    `help:"Wait for Enter before each step."`
	Keep bool    `help:"Afterwards, leave the console up on the transaction until Ctrl-C."`
}

func (c labRunCommand) Run(ctx context.Context) error {
	experiment, err := experiments.Find(c.Name)
	if err != nil {
		return err
	}
	options := experiments.Options{Step: c.Step, Keep: c.Keep, In: os.Stdin, Out: os.Stdout}
	if c.Mode != nil {
		options.Mode = batch.Mode(*c.Mode)
	}
	return onThrowAwayStack(ctx, func(ctx context.Context) error { return experiment.Run(ctx, options) })
}

// onThrowAwayStack lets run clean up also when the terminal is closed, or the reader of a pipe has gone.
func onThrowAwayStack(ctx context.Context, run func(context.Context) error) error {
	const interrupted = 128 + exitCode(syscall.SIGINT)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the write then fails, instead of ending the program
	err := run(ctx)
	if err != nil && ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
		return interrupted
	}
	return err
}
