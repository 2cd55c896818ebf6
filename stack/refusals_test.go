package stack_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/seckill-api/redisconn"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

// refused runs `seckill serve`, expects it to fail, and returns what it said.
func refused(t *testing.T, env []string, args ...string) string {
	t.Helper()
	binary := stacktest.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, binary, append([]string{"serve"}, args...)...)
	command.Env, command.Dir = env, t.TempDir()
	output, err := command.CombinedOutput()
	require.NoError(t, ctx.Err(), "it started: %s", output)
	require.Error(t, err, "%s", output)
	return string(output)
}

func TestStartUpNamesEachMissingSetting(t *testing.T) {
	t.Parallel()
	output := refused(t, rig.Environment(map[string]string{"SECKILL_ORDER_DSN": "u:p@tcp(127.0.0.1:1)/orders", "SECKILL_BATCH": ""}), "--role=stock")
	for _, needed := range []string{"SECKILL_STOCK_DSN", "SECKILL_STOCK_TOKEN", "SECKILL_BRANCH_SECRET"} {
		assert.Contains(t, output, needed)
	}
	assert.Equal(t, 3, strings.Count(output, "SECKILL_"), "it asks for what only other roles need: %s", output)
}

func TestStartUpNamesAWrongSettingWithoutQuotingIt(t *testing.T) {
	t.Parallel()
	for variable, value := range map[string]string{
		"SECKILL_OPERATOR_TOKEN":      "hunter2",
		"SECKILL_JWT_SECRET_PREVIOUS": "hunter2",
		"SECKILL_STOCK_TOKEN":         strings.Repeat("hunter2", 9) + "\r",
		"SECKILL_BATCH":               "1025",
		"SECKILL_RETENTION":           "7 days",
		"SECKILL_DTM_URL":             "http://127.0.0.1:1/hunter2",
		"SECKILL_STOCK_URL":           "hunter2:8081",
		"SECKILL_BRANCH":              "http://user:hunter2@127.0.0.1:1",
		"SECKILL_RATE":                "-1",
		"SECKILL_REDIS_PREFIX":        "{shop}",
	} {
		output := refused(t, rig.Environment(map[string]string{variable: value}), "--port=0")
		assert.Contains(t, output, variable)
		assert.NotContains(t, output, "hunter2")
	}
}

func TestStartUpRefusesServersThatWouldBreakAPromise(t *testing.T) {
	t.Parallel()
	stack := stacktest.PrivateStack(t, rig.Options{Apart: true, Without: []rig.Role{rig.Console}})
	with := func(entries ...string) []string { return append(stack.Env(), entries...) }
	nobody, err := statefile.NewPort()
	require.NoError(t, err)

	t.Run("addresses", func(t *testing.T) {
		for _, c := range []struct{ variable, value, says string }{
			{"SECKILL_STOCK_DSN", strings.Replace(stack.StockDSN, ":", ":hunter2", 1), "Access denied"},
			{"SECKILL_STOCK_DSN", "mysql://user:hunter2@127.0.0.1/stock", "not a DSN of the form"},
			{"SECKILL_STOCK_DSN", "user:hunter2@tcp(" + statefile.Loopback(nobody) + ")/stock", "does not answer"},
			{"SECKILL_ORDER_DSN", stack.StockDSN, "same database as SECKILL_STOCK_DSN"},
			{"SECKILL_REDIS_URL", strings.Replace(stack.RedisURL, "//:", "//:hunter2", 1), "WRONGPASS"},
			{"SECKILL_REDIS_URL", "redis://:hunter2/%@127.0.0.1", "percent-encoded"},
		} {
			output := refused(t, with(c.variable+"="+c.value, "SECKILL_STOCK_URL=", "SECKILL_ORDER_URL="), "--role=api,stock,order", "--port=0", "--connect-wait=0s")
			assert.Regexp(t, c.variable+".*"+c.says, output)
			assert.NotContains(t, output, "hunter2")
		}
	})

	t.Run("MySQL", func(t *testing.T) {
		for name, values := range map[string][2]string{"innodb_flush_log_at_trx_commit": {"2", "1"}, "check_constraint_checks": {"OFF", "ON"}} {
			require.NoError(t, stack.MySQL.Admin.Exec(t.Context(), "SET GLOBAL "+name+" = "+values[0]))
			assert.Regexp(t, "SECKILL_STOCK_DSN.*"+name+"="+values[0], refused(t, with("SECKILL_STOCK_URL="), "--role=stock"))
			require.NoError(t, stack.MySQL.Admin.Exec(t.Context(), "SET GLOBAL "+name+" = "+values[1]))
		}
		logged, err := servers.StartMySQL(t.Context(), servers.Options{Dir: t.TempDir(), Small: true, Args: []string{"--log-bin=log", "--sync-binlog=0", "--version=10.5.29-MariaDB"}})
		require.NoError(t, err)
		defer logged.Kill()
		output := refused(t, with("SECKILL_DTM_URL=", "SECKILL_DTM_DSN="+string(logged.Admin)+"mysql"), "--role=orchestrator")
		assert.Regexp(t, "SECKILL_DTM_DSN.*sync_binlog=0", output)
		assert.Regexp(t, "version=10.5.29-MariaDB.*SKIP LOCKED.*MariaDB 10.6", output)
	})

	t.Run("Redis", func(t *testing.T) {
		cache, err := redisconn.Open(stack.RedisURL)
		require.NoError(t, err)
		defer cache.Close()
		api := stack.Process(rig.API)
		expect := func(says string, acceptable bool, command ...any) {
			api.Kill()
			require.NoError(t, cache.Do(t.Context(), command...).Err())
			api.Set("SECKILL_ACCEPT_UNSYNCED_REDIS", "")
			assert.Regexp(t, "SECKILL_REDIS_URL.*"+says, refused(t, api.Env, "--role=api"))
			api.Set("SECKILL_ACCEPT_UNSYNCED_REDIS", "true")
			assert.Equal(t, acceptable, api.Start(t.Context()) == nil, says)
		}
		expect("maxmemory-policy allkeys-lru", false, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
		expect("appendonly no", true, "CONFIG", "SET", "maxmemory-policy", "noeviction", "appendonly", "no")
		expect("appendfsync everysec", true, "CONFIG", "SET", "appendonly", "yes", "appendfsync", "everysec")
		expect("does not show", true, "ACL", "SETUSER", "default", "-config")
	})
}
