package saletest

import (
	"bytes"
	"os/exec"

	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

// Command runs the seckill program against the sale's stack.
func (s Sale) Command(args ...string) (status int, stdout, stderr string) {
	s.T.Helper()
	var out, errs bytes.Buffer
	command := exec.CommandContext(s.T.Context(), stacktest.Binary(s.T), args...)
	command.Env, command.Stdout, command.Stderr = s.Stack.Env(), &out, &errs
	require.NoError(s.T, command.Start())
	_ = command.Wait() // the status tells
	return command.ProcessState.ExitCode(), out.String(), errs.String()
}

// Prints runs a command that must succeed, and returns its output.
func (s Sale) Prints(args ...string) string {
	s.T.Helper()
	status, stdout, stderr := s.Command(args...)
	require.Zero(s.T, status, stderr)
	return stdout
}

// Fails runs a command that must exit with the status want, and returns all that it wrote.
func (s Sale) Fails(want int, args ...string) string {
	s.T.Helper()
	status, stdout, stderr := s.Command(args...)
	require.Equal(s.T, want, status, stdout+stderr)
	return stdout + stderr
}
