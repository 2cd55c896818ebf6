//go:build outside

package stack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
)

func TestOutsideLocalModeOnAnOldMySQL(t *testing.T) {
	old, err := filepath.EvalSymlinks(tool(t, "mysql-8.0.19/bin/mysqld"))
	require.NoError(t, err)
	redis, err := exec.LookPath("redis-server")
	require.NoError(t, err)
	programs := t.TempDir()
	require.NoError(t, os.Symlink(redis, filepath.Join(programs, "redis-server")))
	term := newTerminal(t)
	term.env = append(term.env, "PATH="+filepath.Dir(old)+":"+programs)
	_, s := term.serve()
	require.Equal(t, []string{"8.0.19"}, books.Connect(t, s.StockDSN).Column("SELECT VERSION()"))
	sellOut(t, s)
}
