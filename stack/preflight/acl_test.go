package preflight

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStartUpProbesEveryCommandOfTheGatesScripts(t *testing.T) {
	probed := map[string]bool{}
	for _, probe := range probes {
		probed[strings.Fields(probe)[0]] = true
	}
	scripts, calls := os.DirFS("../../seckill-api/internal/gate/lua"), 0
	require.NoError(t, fs.WalkDir(scripts, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := fs.ReadFile(scripts, path)
		for _, call := range regexp.MustCompile(`redis\.p?call\('(\w+)'`).FindAllStringSubmatch(string(source), -1) {
			calls++
			assert.True(t, probed[call[1]], "%s calls %s: add it to probes", path, call[1])
		}
		return err
	}))
	assert.NotZero(t, calls)
}
