//go:build outside

package stack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestOutsideReleaseArchiveRunsTheDemo(t *testing.T) {
	run(t, nil, "make", "dist")
	version := strings.Fields(run(t, nil, stacktest.Binary(t), "version"))[1]
	release, dir := "seckill-"+version+"-"+runtime.GOOS+"-"+runtime.GOARCH, t.TempDir()
	run(t, nil, "tar", "-C", dir, "-xzf", "dist/"+release+".tar.gz")
	assert.Equal(t, version, find(t, filepath.Join(dir, release, "CHANGELOG.md"), `## (\S+)`))
	runDemo(t, filepath.Join(dir, release))
}

func TestOutsideGoInstallRunsTheDemo(t *testing.T) {
	dir := t.TempDir()
	run(t, map[string]string{"GOBIN": dir}, "go", "install", "./cmd/seckill")
	runDemo(t, dir)
}

func TestOutsideDockerfileCommandBuildsTheProgram(t *testing.T) {
	assert.Equal(t, find(t, "../go.mod", `go (\d+\.\d+)`), find(t, "../Dockerfile", `FROM golang:(\S+)`))
	assert.Regexp(t, "^[1-9]", find(t, "../Dockerfile", `USER (\S+)`))
	built, path := find(t, "../Dockerfile", `COPY --from=build (\S+)`), filepath.Join(t.TempDir(), "seckill")
	run(t, nil, "sh", "-c", strings.Replace(find(t, "../Dockerfile", `RUN (.*go build.*)`), built, path, 1))
	assert.Contains(t, run(t, nil, "go", "version", "-m", path), "CGO_ENABLED=0", "Alpine has no glibc")
	assert.Contains(t, run(t, nil, path, "version"), "seckill ")
}

func runDemo(t *testing.T, dir string) {
	t.Helper()
	demo := exec.CommandContext(t.Context(), filepath.Join(dir, "seckill"), "demo")
	demo.Dir, demo.Env = dir, rig.Environment(nil)
	output, err := demo.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// find returns the group of the first line in a file that starts with pattern.
func find(t *testing.T, path, pattern string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	match := regexp.MustCompile("(?m)^" + pattern).FindSubmatch(text)
	require.NotNil(t, match, "%s has no line like %s", path, pattern)
	return string(match[1])
}
