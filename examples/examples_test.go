// Package examples_test tests each example as its users get it: as a module of
// its own, in a copy outside the checkout, where no internal package can be imported.
package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestEachExamplePassesItsTestsOutsideTheCheckout(t *testing.T) {
	modules, err := filepath.Glob("*/go.mod")
	require.NoError(t, err)
	require.NotEmpty(t, modules)
	for _, module := range modules {
		t.Run(filepath.Dir(module), func(t *testing.T) {
			copied := copyOf(t, filepath.Dir(module))
			runGo(t, copied, "vet", "./...")
			runGo(t, copied, "test", fmt.Sprint("-race=", stacktest.RaceDetectorIsOn()), "./...")
		})
	}
}

func TestTheGuidesBranchBuildsInAModuleOfItsOwn(t *testing.T) {
	guide, err := os.ReadFile("../docs/branches.md")
	require.NoError(t, err)
	program := regexp.MustCompile("(?s)```go\n(package main.*?)```").FindSubmatch(guide)
	require.Len(t, program, 2)
	module := copyOf(t, "transfer") // for its go.mod
	require.NoError(t, os.Remove(filepath.Join(module, "main_test.go")))
	require.NoError(t, os.WriteFile(filepath.Join(module, "main.go"), program[1], 0o600))
	runGo(t, module, "vet", "./...")
}

// copyOf copies an example out of the checkout.
func copyOf(t *testing.T, example string) string {
	t.Helper()
	checkout, err := filepath.Abs("..")
	require.NoError(t, err)
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(example)))
	runGo(t, copied, "mod", "edit", "-replace", "seckill="+checkout)
	return copied
}

func runGo(t *testing.T, module string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Env = module, append(os.Environ(), "STACKTEST_BINARY="+stacktest.Binary(t))
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s\nIf the library's imports have changed, run `go mod tidy` in the example.", command, output)
}
