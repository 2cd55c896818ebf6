package stack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/rig"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
)

// terminal is a user's shell in a working directory.
type terminal struct {
	t      *testing.T
	dir    string
	binary string
	env    []string
	user   *syscall.Credential
}

func newTerminal(t *testing.T) *terminal {
	return &terminal{t: t, dir: t.TempDir(), binary: stacktest.Binary(t), env: rig.Environment(nil)}
}

func (term *terminal) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(term.t.Context(), term.binary, args...)
	command.Dir, command.Env = term.dir, term.env
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Credential: term.user}
	return command
}

// serve starts `seckill serve`, waits for `seckill env`, and exports what that prints.
func (term *terminal) serve() (*exec.Cmd, *rig.Rig) {
	serve := term.command("serve", "--port=0")
	serve.Stdout, serve.Stderr = term.t.Output(), term.t.Output()
	require.NoError(term.t, serve.Start())
	term.t.Cleanup(func() { _ = serve.Wait(); term.expectNoProcess() })
	var exports []byte
	require.Eventually(term.t, func() bool {
		var err error
		exports, err = term.command("env").Output()
		return err == nil
	}, patience, 2*poll)
	variables := map[string]string{}
	for _, line := range regexp.MustCompile(`(?m)^export (\w+)='(.*)'$`).FindAllStringSubmatch(string(exports), -1) {
		variables[line[1]] = line[2]
	}
	term.env = rig.Environment(variables)
	var printed settings.Settings
	printed.Take(variables)
	return serve, rig.Attach(printed)
}

// processes returns the ids of those that work in the terminal's directory or below it, as the servers do.
func (term *terminal) processes() (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, err := os.Readlink(link); err == nil && strings.HasPrefix(dir+"/", term.dir+"/") {
			found = append(found, filepath.Base(filepath.Dir(link)))
		}
	}
	return found
}

func (term *terminal) expectNoProcess() {
	require.Eventually(term.t, func() bool { return len(term.processes()) == 0 }, patience, poll)
}

func ctrlC(t *testing.T, serve *exec.Cmd, whileDraining func()) {
	t.Helper()
	require.NoError(t, syscall.Kill(-serve.Process.Pid, syscall.SIGINT)) // a terminal signals the whole group
	whileDraining()
	require.NoError(t, serve.Wait())
}
