package demo

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func command(t *testing.T, units string) (demo *exec.Cmd, temp string) {
	t.Helper()
	demo, temp = exec.CommandContext(t.Context(), stacktest.Binary(t), "demo", "--units", units), t.TempDir()
	demo.Dir, demo.Env, demo.Stderr = temp, append(os.Environ(), "TMPDIR="+temp), t.Output()
	return demo, temp
}

func assertEmpty(t *testing.T, dir string) {
	t.Helper()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheDemoSellsOutInBothModesWithACleanAudit(t *testing.T) {
	t.Parallel()
	demo, temp := command(t, "400")
	output, err := demo.Output()
	text := string(output)
	require.NoError(t, err, text)
	assert.Equal(t, 2, strings.Count(text, "400 buyers were told 202 and have their orders. 200 were told sold_out."), text)
	assert.Contains(t, text, "compensate: give back (ann)")
	assert.Equal(t, 3, strings.Count(text, "✓ consistent"), text)
	assert.False(t, strings.ContainsAny(text, "\x1b\r"), "a pipe must get plain lines")
	assertEmpty(t, temp)
}

func TestCtrlCLeavesNoProcessAndNoFiles(t *testing.T) {
	t.Parallel()
	demo, temp := command(t, "500000")
	output, err := demo.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demo.Start())
	lines := bufio.NewScanner(output)
	for lines.Scan() && !strings.Contains(lines.Text(), "buyers want") {
	}
	children := childrenOf(t, demo.Process.Pid)

	require.NoError(t, demo.Process.Signal(os.Interrupt))
	for lines.Scan() {
	}
	require.Error(t, demo.Wait())
	assert.Equal(t, 130, demo.ProcessState.ExitCode())
	assertEmpty(t, temp)
	for _, pid := range children {
		assert.NoDirExists(t, "/proc/"+pid)
	}
}

// childrenOf finds nothing where the kernel does not list children.
func childrenOf(t *testing.T, pid int) (children []string) {
	t.Helper()
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	require.NoError(t, err)
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may have ended
		children = append(children, strings.Fields(string(text))...)
	}
	if len(lists) > 0 {
		require.Len(t, children, 3, "MariaDB, Redis and the services")
	}
	return children
}

func TestAnAuditIsCleanOnlyIfItAgreesAndHasEveryOrder(t *testing.T) {
	audit := shopapi.Audit{Settled: true, Consistent: true, OrderUnits: map[string]int64{"unpaid": 5}}
	assert.True(t, isClean(audit, sale{orders: 5}))
	assert.False(t, isClean(audit, sale{orders: 6}))
	audit.Consistent, audit.Problems = false, []shopapi.Finding{{Kind: "lost_order"}}
	assert.False(t, isClean(audit, sale{orders: 5}))
}
