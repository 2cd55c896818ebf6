//go:build outside

package stack_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

// tlsFlags makes a certificate that is good only for one address, adds it to the file of trusted ones,
// and returns the flags with which Redis serves it.
func tlsFlags(t *testing.T, trusted, ip, port string) []string {
	t.Helper()
	dir := t.TempDir()
	certificate, key := filepath.Join(dir, "certificate.pem"), filepath.Join(dir, "key.pem")
	run(t, nil, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN="+ip, "-addext", "subjectAltName=IP:"+ip, "-out", certificate, "-keyout", key)
	earlier, _ := os.ReadFile(trusted)
	made, err := os.ReadFile(certificate)
	require.NoError(t, err)
	require.NoError(t, statefile.Write(trusted, string(earlier)+string(made)))
	return []string{"--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", trusted, "--tls-auth-clients", "no"}
}

func TestOutsideRedisOverTLS(t *testing.T) {
	trusted, port, password := filepath.Join(t.TempDir(), "trusted.pem"), newPort(t), statefile.NewSecret()
	server, err := servers.StartRedis(t.Context(), servers.Options{Dir: t.TempDir(), Password: password, Args: tlsFlags(t, trusted, "127.0.0.1", port)})
	require.NoError(t, err)
	defer server.Kill()
	stack := stacktest.Stack(t, rig.Options{Settings: map[string]string{
		"SECKILL_REDIS_URL": fmt.Sprintf("rediss://:%s@127.0.0.1:%s", password, port), "SSL_CERT_FILE": trusted,
	}})
	sellOut(t, stack)
	assert.Regexp(t, "SECKILL_REDIS_URL.*unknown authority", refused(t, stack.Env(), "--role=api", "--port=0"))
}

func TestOutsideRedisClusterWithACertificateForEachNode(t *testing.T) {
	trusted := filepath.Join(t.TempDir(), "trusted.pem")
	var addresses []string
	var flags [][]string
	for n := range 3 {
		ip, port := fmt.Sprint("127.0.0.", n+2), newPort(t)
		addresses = append(addresses, ip+":"+port)
		flags = append(flags, append(tlsFlags(t, trusted, ip, port), "--tls-cluster", "yes", "--bind", "127.0.0.1", ip, "--cluster-announce-ip", ip))
	}
	cluster := stacktest.StartCluster(t, stacktest.ClusterOptions{Args: func(node int) []string { return flags[node] }})
	stack := stacktest.Stack(t, rig.Options{Settings: map[string]string{
		"SECKILL_REDIS_URL": fmt.Sprintf("rediss://:%s@%s?cluster=true", cluster.Password, addresses[0]), "SSL_CERT_FILE": trusted,
	}})
	sellOut(t, stack)

	for n := range 32 {
		saletest.Named(t, stack, fmt.Sprint("spread-", n), saletest.Modes[n%2], 1).Order("li", "key")
	}
	for _, node := range cluster.Masters {
		assert.NotEmpty(t, node.Do(t.Context(), "KEYS", "*spread-*").Val(), "no sale lives on %s", node.Address)
	}
	assert.Contains(t, refused(t, append(stack.Env(), "SECKILL_REDIS_URL="+cluster.Masters[0].URL), "--role=api", "--port=0"), "add ?cluster=true")
}

func TestOutsideValkeyWithItsSentinels(t *testing.T) {
	group, err := servers.StartReplicatedRedis(t.Context(), servers.Options{Dir: t.TempDir(), RedisProgram: tool(t, "valkey/bin/valkey-server")})
	require.NoError(t, err)
	defer group.Kill()
	stack := stacktest.Stack(t, rig.Options{Settings: map[string]string{"SECKILL_REDIS_URL": group.URL}})
	assert.Contains(t, refused(t, append(stack.Env(), "SECKILL_REDIS_URL="+group.Sentinels[0].URL), "--role=api", "--port=0"), "add ?master_name=NAME")

	s := saletest.OneEach(t, stack, batch.Saga, 20)
	before := s.AskTwice(10, s.Insist)
	require.NoError(t, group.FailOver(t.Context()))
	s.ExpectOrders(20, append(before, s.AskTwice(30, s.Insist)...)...)
	sellOut(t, stack)
}
