// Package upgrade_test has each release write a data directory, and then opens it with today's program.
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

// The commits of the releases.
const (
	version01 = "925caf7661779d4efe336350da2de3c7e91177af"
	version02 = "bab55fb89da325f43dba569ef7218ad79eb3d9a6"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// building lets one test at a time build a release, so that the others find it done.
var building sync.Mutex

// release returns the path of a released program.
func release(t *testing.T, commit string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	path, err := buildRelease(commit)
	require.NoError(t, err)
	return path
}

// buildRelease builds a release from the checkout's history, unless an earlier run has left it in .tools.
func buildRelease(commit string) (string, error) {
	path, err := filepath.Abs("../../.tools/seckill-" + commit[:7])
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
		{"git", "-C", "../..", "archive", "--output", archive, commit},
		{"tar", "-C", source, "-xf", archive},
		{"go", "-C", source, "build", "-buildvcs=false", "-ldflags=-w", "-o", unfinished, "./cmd/seckill"},
	} {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build the release, which needs the whole git history: %s: %w: %s", step[0], err, output)
		}
	}
	return path, os.Rename(unfinished, path)
}
