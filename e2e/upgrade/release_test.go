// Package upgrade_test has the last release write a data directory, and then opens it with today's program.
package upgrade_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

// releaseCommit is version 0.1.0.
const releaseCommit = "925caf7661779d4efe336350da2de3c7e91177af"

func TestMain(m *testing.M) { stacktest.Main(m) }

// release returns the path of the released program.
func release(t *testing.T) string {
	t.Helper()
	path, err := buildRelease()
	require.NoError(t, err)
	return path
}

// buildRelease builds the release from the checkout's history, unless an earlier run has left it in .tools.
var buildRelease = sync.OnceValues(func() (string, error) {
	path, err := filepath.Abs("../../.tools/seckill-" + releaseCommit[:7])
	if _, missing := os.Stat(path); missing == nil || err != nil {
		return path, err
	}
	source, err := os.MkdirTemp("", "seckill-release-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	archive, unfinished := filepath.Join(source, "source.tar"), fmt.Sprint(path, ".", os.Getpid())
	for _, step := range [][]string{
		{"git", "-C", "../..", "archive", "--output", archive, releaseCommit},
		{"tar", "-C", source, "-xf", archive},
		{"go", "-C", source, "build", "-buildvcs=false", "-ldflags=-w", "-o", unfinished, "./cmd/seckill"},
	} {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build the release, which needs the whole git history: %s: %w: %s", step[0], err, output)
		}
	}
	return path, os.Rename(unfinished, path)
})
