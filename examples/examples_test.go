// Package examples_test tests each example as its users get it: as a module of
// its own, in a copy outside the checkout, where no internal package can be imported.
package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestEachExamplePassesItsTestsOutsideTheCheckout(t *testing.T) {
	checkout, err := filepath.Abs("..")
	require.NoError(t, err)
	modules, err := filepath.Glob("*/go.mod")
	require.NoError(t, err)
	require.NotEmpty(t, modules)
	for _, module := range modules {
		t.Run(filepath.Dir(module), func(t *testing.T) {
			copied := t.TempDir()
			require.NoError(t, os.CopyFS(copied, os.DirFS(filepath.Dir(module))))
			for _, args := range [][]string{{"mod", "edit", "-replace", "seckill=" + checkout}, {"vet", "./..."}, {"test", fmt.Sprint("-race=", stacktest.RaceDetectorIsOn()), "./..."}} {
				command := exec.CommandContext(t.Context(), "go", args...)
				command.Dir, command.Env = copied, append(os.Environ(), "STACKTEST_BINARY="+stacktest.Binary(t))
				output, err := command.CombinedOutput()
				require.NoError(t, err, "%s\n%s\nIf the library's imports have changed, run `go mod tidy` in the example.", command, output)
			}
		})
	}
}
