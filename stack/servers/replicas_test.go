package servers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/seckill-api/redisconn"
	"seckill/stack/servers"
)

func TestAFailoverLosesWhatACutOffReplicaLacks(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	group, err := servers.StartReplicatedRedis(ctx, servers.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	defer group.Kill()
	client, err := redisconn.Open(group.URL)
	require.NoError(t, err)
	defer client.Close()
	assert.True(t, redisconn.Replicated(group.URL))
	assert.False(t, redisconn.Replicated(group.Nodes[0].URL))

	for range 2 {
		require.NoError(t, group.CutReplica(ctx))
		require.NoError(t, client.Set(ctx, "lost", 1, 0).Err())
		require.NoError(t, group.FailOver(ctx))
		found, err := client.Exists(ctx, "lost").Result()
		require.NoError(t, err)
		assert.Zero(t, found)
	}
}

func TestASwitchoverKeepsEveryCommit(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	group, err := servers.StartReplicatedMySQL(ctx, servers.Options{Dir: t.TempDir(), Small: true})
	require.NoError(t, err)
	defer group.Kill()
	dsn, err := group.Admin.CreateDatabase(ctx, "shop", "secret")
	require.NoError(t, err)
	user := servers.Admin(dsn)
	require.NoError(t, user.Exec(ctx, "CREATE TABLE marks (id SERIAL)"))

	for range 3 {
		old := group.Primary()
		require.NoError(t, user.Exec(ctx, "INSERT INTO marks VALUES ()"))
		require.NoError(t, group.SwitchOver(ctx))
		readOnly, err := old.Admin.Value(ctx, "SELECT @@read_only")
		require.NoError(t, err)
		assert.Equal(t, "1", readOnly)
	}
	count, err := user.Value(ctx, "SELECT COUNT(*) FROM marks")
	require.NoError(t, err)
	assert.Equal(t, "3", count)
}
