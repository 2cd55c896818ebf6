//go:build outside

package stack_test

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

var redisPassword = statefile.NewSecret()

type redisNode struct {
	*servers.Redis
	client        *redis.Client
	address, port string
}

func startRedis(t *testing.T, args ...string) redisNode {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, statefile.Write(filepath.Join(dir, "password"), redisPassword))
	args = append(args, "--masterauth", redisPassword, "--repl-diskless-sync-delay", "0")
	server, err := servers.StartRedis(t.Context(), servers.Options{Dir: dir, Args: args})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	options, err := redis.ParseURL(server.URL)
	require.NoError(t, err)
	node := redisNode{Redis: server, client: redis.NewClient(options), address: options.Addr}
	_, node.port, _ = net.SplitHostPort(node.address)
	t.Cleanup(func() { _ = node.client.Close() })
	return node
}

func stackOn(t *testing.T, redisURL string) *rig.Rig {
	t.Helper()
	return stacktest.Stack(t, rig.Options{Settings: map[string]string{"SECKILL_REDIS_URL": redisURL}})
}

func TestOutsideRedisOverTLS(t *testing.T) {
	dir, port := t.TempDir(), newPort(t)
	certificate, key := filepath.Join(dir, "certificate.pem"), filepath.Join(dir, "key.pem")
	run(t, nil, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=redis", "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)
	startRedis(t, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
	stack := stacktest.Stack(t, rig.Options{Settings: map[string]string{
		"SECKILL_REDIS_URL": fmt.Sprintf("rediss://:%s@127.0.0.1:%s", redisPassword, port), "SSL_CERT_FILE": certificate,
	}})
	sellOut(t, stack)
	assert.Regexp(t, "SECKILL_REDIS_URL.*unknown authority", refused(t, stack.Env(), "--role=api", "--port=0"))
}

func TestOutsideRedisCluster(t *testing.T) {
	var nodes []redisNode
	create := []string{"--cluster-yes", "--cluster", "create"}
	for range 3 {
		node := startRedis(t, "--cluster-enabled", "yes", "--cluster-port", newPort(t))
		nodes, create = append(nodes, node), append(create, node.address)
	}
	run(t, map[string]string{"REDISCLI_AUTH": redisPassword}, "redis-cli", create...)
	for _, node := range nodes {
		expectReply(t, node.client, "cluster_state:ok", "CLUSTER", "INFO")
	}
	stack := stackOn(t, nodes[0].URL+"?cluster=true")
	sellOut(t, stack)

	s := shopOf(t, &stack.Settings)
	for n := range 32 {
		_, err := s.buy(s.open(fmt.Sprint("spread-", n), modes[n%2], 1), "li", "key")
		require.NoError(t, err)
	}
	for _, node := range nodes {
		assert.NotEmpty(t, node.client.Keys(t.Context(), "*spread-*").Val(), "no sale lives on %s", node.address)
	}
	assert.Contains(t, refused(t, append(stack.Env(), "SECKILL_REDIS_URL="+nodes[0].URL), "--role=api", "--port=0"), "add ?cluster=true")
}

// The replica is cut off before the master dies, so the new master has forgotten purchases that have become orders.
func TestOutsideSentinelFailover(t *testing.T) {
	const stock = 100
	master := startRedis(t)
	replica := startRedis(t, "--replicaof", "127.0.0.1", master.port)
	expectReply(t, replica.client, "master_link_status:up", "INFO")
	stack := stackOn(t, fmt.Sprintf("redis://%s?addr=%s&addr=%s&master_name=gate&password=%s",
		startSentinel(t, master), startSentinel(t, master), startSentinel(t, master), redisPassword))
	s := shopOf(t, &stack.Settings)
	var sales []string
	for _, mode := range modes {
		sales = append(sales, s.open("failover-"+string(mode), mode, stock))
	}
	crowds := func(first, end int) {
		for _, sale := range sales {
			s.crowd(sale, first, end)
		}
	}

	crowds(0, 30)
	require.NoError(t, master.client.Wait(t.Context(), 1, patience).Err())
	require.NoError(t, replica.client.ConfigSet(t.Context(), "masterauth", "wrong").Err())
	require.NoError(t, master.client.ClientKillByFilter(t.Context(), "TYPE", "replica").Err())
	crowds(30, 60)
	master.Kill()

	s.faulty = true
	stockDB := books.Connect(t, stack.StockDSN)
	crowds(0, 300)
	expectReply(t, replica.client, "role:master", "INFO")
	for _, sale := range sales {
		// The stale gate may have given units to purchases that then failed; those come back.
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			s.crowd(sale, 300, 400)
			require.Equal(c, []string{"0"}, stockDB.Column("SELECT available FROM sales WHERE id = ?", sale))
		}, patience, 10*poll)
		s.expectOrders(sale, stock)
	}
	sellOut(t, stack)
}

func startSentinel(t *testing.T, master redisNode) (address string) {
	t.Helper()
	program, err := process.Find("redis-server", "redis-server")
	require.NoError(t, err)
	config, port := filepath.Join(t.TempDir(), "sentinel.conf"), newPort(t)
	require.NoError(t, statefile.Write(config, fmt.Sprintf("bind 127.0.0.1\nport %s\nsentinel monitor gate 127.0.0.1 %s 2\nsentinel auth-pass gate %s\n"+
		"sentinel down-after-milliseconds gate 3000\nsentinel failover-timeout gate 5000\n", port, master.port, redisPassword)))
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port})
	defer client.Close()
	start(t, &process.Process{Name: "Sentinel", Path: program, Args: []string{config, "--sentinel"}, Ready: func(ctx context.Context) error { return client.Ping(ctx).Err() }})
	expectReply(t, client, "slaves=1", "INFO")
	return client.Options().Addr
}

func expectReply(t *testing.T, client *redis.Client, part string, command ...any) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, fmt.Sprint(client.Do(t.Context(), command...).Val()), part)
	}, patience, poll)
}
