package preflight

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/seckill-api/redisconn"
	"seckill/stack/servers"
)

func TestARedisThatIsStillLoadingIsWaitedFor(t *testing.T) {
	ctx := t.Context()
	server, err := servers.StartRedis(ctx, servers.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	defer server.Kill()
	client, err := redisconn.Open(server.URL)
	require.NoError(t, err)
	defer client.Close()
	_, err = client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for range 5000 { // a loading server answers between each 1,024 commands
			pipe.Incr(ctx, "counter")
		}
		return nil
	})
	require.NoError(t, err)

	server.Kill()
	server.Args = append(server.Args, "--key-load-delay", "300")
	var starting errgroup.Group
	starting.Go(func() error { return server.Start(ctx) })
	err = patiently(ctx, time.Now().Add(time.Minute), "Redis", func() error { return redisCheck{prefix: "shop"}.run(ctx, server.URL) })
	require.NoError(t, starting.Wait())
	require.NoError(t, err)
}
