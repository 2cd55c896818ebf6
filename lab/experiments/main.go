package experiments

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"seckill/internal/batch"
)

// Main is the whole main function of a program outside this repository that plays one experiment.
// It takes the flags of `seckill lab run`, and exits with 0 only if all went as predicted.
func (e Experiment) Main() {
	if err := e.runFromFlags(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (e Experiment) runFromFlags() (err error) {
	options := Options{In: os.Stdin, Out: os.Stdout}
	program := flag.String("seckill", "seckill", "the seckill program, as a path or a name in PATH")
	mode := flag.String("mode", "", "saga or tcc")
	flag.BoolVar(&options.Step, "step", false, "wait for Enter before each step")
	flag.BoolVar(&options.Keep, "keep", false, "afterwards, leave the console up until Ctrl-C")
	flag.Parse()
	options.Mode = batch.Mode(*mode)
	if options.Binary, err = exec.LookPath(*program); err != nil {
		return fmt.Errorf("%w; build it with `make` in the checkout, and give its path with --seckill", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return e.Run(ctx, options)
}
