package stacktest

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/rig"
)

// Stack runs real seckill processes on the shared servers until the test ends. A failed test shows their logs.
func Stack(tb testing.TB, options rig.Options) *rig.Rig {
	tb.Helper()
	options.Servers = new(addresses(tb))
	return start(tb, options)
}

// PrivateStack is Stack on servers of its own, which the test may kill or freeze.
func PrivateStack(tb testing.TB, options rig.Options) *rig.Rig {
	tb.Helper()
	options.Small = true
	return start(tb, options)
}

// PackageStack returns one stack with default options for all the package's tests, which must
// leave its processes alone and use sale ids of their own.
func PackageStack(tb testing.TB) *rig.Rig {
	tb.Helper()
	options := rig.Options{Binary: Binary(tb), Servers: new(addresses(tb))}
	packageStack.Do(func() { packageStack.rig, packageStack.err = rig.Start(context.Background(), options) })
	require.NoError(tb, packageStack.err)
	tb.Cleanup(func() { showLogs(tb, packageStack.rig) })
	return packageStack.rig
}

var packageStack struct {
	sync.Once
	rig *rig.Rig
	err error
}

func start(tb testing.TB, options rig.Options) *rig.Rig {
	tb.Helper()
	if options.Binary == "" {
		options.Binary = Binary(tb)
	}
	stack, err := rig.Start(tb.Context(), options)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		showLogs(tb, stack)
		stack.Close()
	})
	return stack
}

func showLogs(tb testing.TB, stack *rig.Rig) {
	tb.Helper()
	if tb.Failed() {
		for _, instance := range stack.Processes() {
			tb.Log(instance.LogTail())
		}
	}
}
