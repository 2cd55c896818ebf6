//go:build outside

package stack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/servers"
)

func TestOutsideRabbitMQListensOnLoopbackAndLeavesNoProcess(t *testing.T) {
	dir := t.TempDir()
	broker, err := servers.StartRabbitMQ(t.Context(), servers.Options{Dir: dir})
	require.NoError(t, err)
	defer broker.Close()

	addresses := listeningIn(t, dir)
	assert.GreaterOrEqual(t, len(addresses), 3, "AMQP, distribution and epmd")
	for _, address := range addresses {
		assert.Regexp(t, "^(0100007F|0{24}01000000):", address)
	}

	broker.Close()
	assert.Eventually(t, func() bool { return len(processesIn(dir)) == 0 }, patience, poll)
}

// processesIn returns the /proc folders of the processes that run in dir or log there.
func processesIn(dir string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		working, _ := os.Readlink(process + "/cwd")
		output, _ := os.Readlink(process + "/fd/2")
		if working == dir || filepath.Dir(output) == dir {
			found = append(found, process)
		}
	}
	return found
}

// listeningIn returns the TCP addresses that those processes listen on, in the kernel's hexadecimal.
func listeningIn(t *testing.T, dir string) (addresses []string) {
	t.Helper()
	sockets := map[string]bool{}
	for _, process := range processesIn(dir) {
		files, _ := filepath.Glob(process + "/fd/*")
		for _, file := range files {
			target, _ := os.Readlink(file)
			sockets[target] = true
		}
	}
	const local, state, inode, listening = 1, 3, 9, "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); fields[state] == listening && sockets["socket:["+fields[inode]+"]"] {
				addresses = append(addresses, fields[local])
			}
		}
	}
	return addresses
}
