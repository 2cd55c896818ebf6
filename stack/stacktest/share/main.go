// Command share runs a command, usually `go test ./...`, with one pair of servers and one seckill binary for all its tests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"seckill/stack/stacktest/shared"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: share COMMAND [ARGUMENT...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fixtures := shared.New(slices.Contains(args, "-race"))
	defer fixtures.Close()
	variables, err := fixtures.Environment()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), variables...), os.Stdout, os.Stderr
	return command.Run()
}
