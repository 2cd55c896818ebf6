//go:build outside

// The TestOutside tests run under `make test-outside`, which installs their servers in .tools.

package stack_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

func TestOutsideTwoOfEveryRole(t *testing.T) {
	sellOut(t, stacktest.Stack(t, twoOfEveryRole()))
}

func TestOutsideOracleMySQL(t *testing.T) {
	server := oracleMySQL(t)
	sellOut(t, stacktest.Stack(t, rig.Options{Settings: map[string]string{
		"SECKILL_STOCK_DSN": database(t, server, "stock"),
		"SECKILL_ORDER_DSN": database(t, server, "orders") + "?tls=skip-verify",
		"SECKILL_DTM_DSN":   database(t, server, "dtm"),
	}}))
}

func TestOutsideLibraryOnOracleMySQL(t *testing.T) {
	server := oracleMySQL(t)
	require.NoError(t, server.Admin.Exec(t.Context(), "SET GLOBAL max_connections = 500")) // the tests run side by side
	run(t, map[string]string{"STACKTEST_MYSQL": string(server.Admin), "PATTERNS_MYSQLD": tool(t, "conda/bin/mysqld")},
		"go", "test", "-count=1", "./barrier-sql", "./e2e/patterns", "./orchestrator")
}

func TestOutsideTwoDatabaseServers(t *testing.T) {
	sellOut(t, stacktest.Stack(t, rig.Options{Apart: true, Settings: map[string]string{"SECKILL_ORDER_DSN": database(t, oracleMySQL(t), "orders")}}))
}

func TestOutsideUnmodifiedDTM(t *testing.T) {
	dtm, dsn := unmodifiedDTM(t)
	sellOut(t, stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.Orchestrator}, Settings: map[string]string{"SECKILL_DTM_URL": dtm.URL}}))
	require.ElementsMatch(t, []string{"saga", "tcc"}, books.Connect(t, dsn).Column("SELECT DISTINCT trans_type FROM trans_global WHERE status = 'succeed'"))
	run(t, map[string]string{"FLOW_TEST_DTM_URL": dtm.URL}, "go", "test", "-count=1", "-skip=NeverRun|Example", "./orchestrator/flow")
}

// unmodifiedDTM runs DTM's own program until the test ends, and returns the DSN of its store too.
func unmodifiedDTM(t *testing.T) (dtmapi.Client, string) {
	t.Helper()
	requireLoopbackOnly(t)
	server := oracleMySQL(t)
	module := strings.TrimSpace(run(t, nil, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/dtm-labs/dtm"))
	schema, err := os.ReadFile(filepath.Join(module, "sqls", "dtmsvr.storage.mysql.sql"))
	require.NoError(t, err)
	require.NoError(t, (server.Admin+"?multiStatements=true").Exec(t.Context(), string(schema)))
	store, err := mysql.ParseDSN(database(t, server, "dtm"))
	require.NoError(t, err)
	host, storePort, _ := net.SplitHostPort(store.Addr)

	port := newPort(t)
	dtm := dtmapi.Client{URL: "http://127.0.0.1:" + port + settings.DTMPath}
	start(t, &process.Process{
		Name: "DTM", Path: tool(t, "dtm"),
		Env: []string{
			"HTTP_PORT=" + port, "GRPC_PORT=" + newPort(t), "UPDATE_BRANCH_SYNC=1", "LOG_LEVEL=warn",
			"STORE_DRIVER=mysql", "STORE_HOST=" + host, "STORE_PORT=" + storePort, "STORE_USER=" + store.User, "STORE_PASSWORD=" + store.Passwd,
		},
		Ready: func(ctx context.Context) error {
			_, err := dtm.Query(ctx, "none")
			return err
		},
	})
	return dtm, store.FormatDSN()
}

func requireLoopbackOnly(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, found := range interfaces {
		require.True(t, found.Flags&net.FlagUp == 0 || found.Flags&net.FlagLoopback != 0,
			"this test's servers would be open on %s: run it with `make test-outside`", found.Name)
	}
}

func oracleMySQL(t *testing.T) *servers.MySQL {
	t.Helper()
	server, err := servers.StartMySQL(t.Context(), servers.Options{Dir: t.TempDir(), Small: true, MySQLProgram: tool(t, "conda/bin/mysqld")})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	version := books.Connect(t, string(server.Admin)).Column("SELECT VERSION()")[0]
	require.NotContains(t, version, "MariaDB")
	t.Log("MySQL", version)
	return server
}

func database(t *testing.T, server *servers.MySQL, name string) string {
	t.Helper()
	dsn, err := server.Admin.CreateDatabase(t.Context(), name, statefile.NewSecret())
	require.NoError(t, err)
	return dsn
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", ".tools", name))
	require.NoError(t, err)
	require.FileExists(t, path, "`make test-outside` installs it")
	return path
}

func newPort(t *testing.T) string {
	t.Helper()
	port, err := statefile.NewPort()
	require.NoError(t, err)
	return strconv.Itoa(port)
}

// start runs a program in a directory of its own until the test ends.
func start(t *testing.T, program *process.Process) {
	t.Helper()
	program.Dir = t.TempDir()
	program.Log = filepath.Join(program.Dir, "log")
	require.NoError(t, program.Start(t.Context()))
	t.Cleanup(func() {
		program.Kill()
		if t.Failed() {
			t.Log(program.Name, program.LogTail())
		}
	})
}

// run runs a command at the top of the checkout, with further variables, and returns its output.
func run(t *testing.T, variables map[string]string, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env, command.Stderr = "..", rig.Environment(variables), &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s: %s%s", program, output, &complaints)
	return string(output)
}
