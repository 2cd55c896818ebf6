package stack_test

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/seckill-api/shopapi"
	"seckill/stack/keep"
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
func (term *terminal) serve() (*exec.Cmd, *shop) {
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
	return serve, shopOf(term.t, &printed)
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

func ctrlC(t *testing.T, serve *exec.Cmd) {
	t.Helper()
	require.NoError(t, syscall.Kill(-serve.Process.Pid, syscall.SIGINT)) // a terminal signals the whole group
	require.NoError(t, serve.Wait())
}

func TestLocalModeKeepsItsDataThroughCtrlCAndKill(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	require.Error(t, term.command("env").Run(), "env before serve")
	serve, first := term.serve()
	require.Len(t, term.processes(), 3)
	sale := first.open("kept", "saga", 3)
	queue := func(s *shop, buyer string) {
		token, err := term.command("token", buyer).Output()
		require.NoError(t, err)
		_, err = s.operator.As(strings.TrimSpace(string(token))).Buy(t.Context(), sale, "", shopapi.NewPurchase{}, 0)
		require.NoError(t, err)
	}
	assert.Contains(t, refused(t, rig.Environment(nil), "--port=0", "--dir", filepath.Join(term.dir, ".seckill")), "is in use by another `seckill serve`")

	queue(first, "before Ctrl-C")
	ctrlC(t, serve)
	require.Empty(t, term.processes())

	serve, second := term.serve()
	queue(second, "before the kill")
	require.NoError(t, serve.Process.Kill())
	require.Error(t, serve.Wait())
	require.Error(t, term.command("env").Run(), "env after kill -9")

	serve, third := term.serve()
	third.expectOrders(sale, 2)
	assert.Equal(t, first.settings.Secrets, third.settings.Secrets)
	assert.Equal(t, first.settings.StockURL, third.settings.StockURL, "DTM has stored this URL")
	require.NoError(t, serve.Process.Kill())
	term.expectNoProcess()
}

func TestLocalModeRunsAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	if os.Geteuid() == 0 {
		const nobody = 65534
		require.NoError(t, exec.Command("cp", term.binary, term.dir).Run())
		require.NoError(t, os.Chmod(filepath.Dir(term.dir), 0o755))
		require.NoError(t, os.Chown(term.dir, nobody, nobody))
		term.binary, term.user = filepath.Join(term.dir, "seckill"), &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	term.env = append(term.env, "PATH=/usr/local/bin:/usr/bin:/bin") // Debian's default, without /usr/sbin
	serve, s := term.serve()
	_, err := s.buy(s.open("ordinary", "tcc", 1), "li", "key")
	require.NoError(t, err)
	for _, file := range []string{".", "settings.json", "secrets/operator_token", "mysql/password", "redis/redis.conf"} {
		info, err := os.Stat(filepath.Join(term.dir, ".seckill", file))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0), info.Mode().Perm()&0o077, "others can read %s", file)
	}
	ctrlC(t, serve)
	require.Empty(t, term.processes())
}

func TestLocalModeSaysWhatToDo(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", keep.Loopback(0))
	require.NoError(t, err)
	defer listener.Close()
	_, taken, _ := net.SplitHostPort(listener.Addr().String())
	term := newTerminal(t)

	assert.Contains(t, refused(t, term.env, "--port", taken), fmt.Sprintf("port %s is taken: stop the program that uses it, or choose another with --port", taken))
	assert.Contains(t, refused(t, append(term.env, "PATH="), "--port=0", "--dir", term.dir), "sudo apt-get install ")

	kept := filepath.Join(term.dir, "redis", "port")
	require.NoError(t, keep.Write(kept, taken))
	assert.Contains(t, refused(t, term.env, "--port=0", "--dir", term.dir), "put another port in "+kept)
	assert.Empty(t, term.processes())
}
