package stack_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/statefile"
)

func TestLocalModeKeepsItsDataThroughCtrlCAndKill(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	require.Error(t, term.command("env").Run(), "env before serve")
	serve, first := term.serve()
	require.Len(t, term.processes(), 3)
	sale := saletest.OneEach(t, first, batch.Saga, 3).ID
	assert.Contains(t, refused(t, rig.Environment(nil), "--port=0", "--dir", filepath.Join(term.dir, ".seckill")), "is in use by another `seckill serve`")

	// A lock on the sale's row keeps a buyer waiting until the API has closed its port.
	lock, err := books.Connect(t, first.StockDSN).Begin()
	require.NoError(t, err)
	_, err = lock.Exec("SELECT id FROM sales FOR UPDATE")
	require.NoError(t, err)
	told := make(chan shopapi.PurchaseStatus, 1)
	go func() {
		purchase, _ := first.Buyer("during Ctrl-C").Buy(t.Context(), sale, "", shopapi.NewPurchase{}, 30)
		told <- purchase.Status
	}()
	require.Eventually(t, func() bool {
		stats, err := first.Operator.Stats(t.Context(), sale)
		return err == nil && stats.Queued == 1
	}, patience, poll)
	ctrlC(t, serve, func() {
		require.Eventually(t, func() bool {
			_, err := first.Operator.Sale(t.Context(), sale)
			return errors.Is(err, syscall.ECONNREFUSED)
		}, patience, poll)
		require.NoError(t, lock.Rollback())
		require.Equal(t, shopapi.Ordered, <-told)
	})
	require.Empty(t, term.processes())

	serve, second := term.serve()
	token, err := term.command("token", "before the kill").Output()
	require.NoError(t, err)
	_, err = second.Operator.As(strings.TrimSpace(string(token))).Buy(t.Context(), sale, "", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	require.NoError(t, serve.Process.Kill())
	require.Error(t, serve.Wait())
	require.Error(t, term.command("env").Run(), "env after kill -9")

	serve, third := term.serve()
	saletest.At(t, third, sale).ExpectOrders(2)
	assert.Equal(t, first.Secrets, third.Secrets)
	assert.Equal(t, first.StockURL, third.StockURL, "DTM has stored this URL")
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
	saletest.OneEach(t, s, batch.TCC, 1).Order("li", "key")
	for _, file := range []string{".", "settings.json", "secrets/operator_token", "mysql/password", "redis/redis.conf"} {
		info, err := os.Stat(filepath.Join(term.dir, ".seckill", file))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0), info.Mode().Perm()&0o077, "others can read %s", file)
	}
	ctrlC(t, serve, func() {})
	require.Empty(t, term.processes())
}

func TestLocalModeSaysWhatToDo(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", statefile.Loopback(0))
	require.NoError(t, err)
	defer listener.Close()
	_, taken, _ := net.SplitHostPort(listener.Addr().String())
	term := newTerminal(t)

	assert.Contains(t, refused(t, term.env, "--port", taken), fmt.Sprintf("port %s is taken: stop the program that uses it, or choose another with --port", taken))
	assert.Contains(t, refused(t, append(term.env, "PATH="), "--port=0", "--dir", term.dir), "sudo apt-get install ")

	kept := filepath.Join(term.dir, "redis", "port")
	require.NoError(t, statefile.Write(kept, taken))
	assert.Contains(t, refused(t, term.env, "--port=0", "--dir", term.dir), "put another port in "+kept)
	assert.Empty(t, term.processes())
}
