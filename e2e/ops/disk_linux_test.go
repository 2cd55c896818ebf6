package ops_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

// smallDisk mounts a file system of its own on a new directory.
func smallDisk(t *testing.T, size string) string {
	t.Helper()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("it needs root's right to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fillDisk takes all of a disk's space, and returns a function that gives it back.
func fillDisk(t *testing.T, dir string) (free func()) {
	t.Helper()
	ballast, err := os.Create(filepath.Join(dir, "ballast"))
	require.NoError(t, err)
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	return func() { require.NoError(t, os.Remove(ballast.Name())) }
}

var bulky = shopapi.NewPurchase{AddressID: strings.Repeat("a", 100), Metadata: map[string]string{"note": strings.Repeat("n", 100)}}

// checkFullDisk fills a server's disk during a sale, and then kills the server: whatever it has acknowledged and not stored is lost.
func checkFullDisk(t *testing.T, disk string, server *process.Process, settings map[string]string, showed func(saletest.Sale) bool) {
	t.Helper()
	settings["SECKILL_QUEUE"] = "200"
	s := saletest.New(t, stacktest.Stack(t, rig.Options{Settings: settings}), batch.Saga, 100_000)
	acknowledged := []string{s.Buy("early")}
	buy := func() error { // one buyer's purchase, until it is acknowledged
		purchase, err := s.Stack.Buyer(fmt.Sprint("buyer-", len(acknowledged))).Buy(t.Context(), s.ID, "key", bulky, 0)
		if err == nil {
			acknowledged = append(acknowledged, purchase.ID)
		}
		return err
	}
	free := fillDisk(t, disk)
	s.Eventually(func(c *assert.CollectT) {
		err := buy()
		for err == nil {
			err = buy()
		}
		require.True(c, problem.Is(err, problem.Unavailable), "%v", err)
		require.True(c, showed(s))
	})

	server.Kill()
	free()
	require.NoError(t, server.Start(t.Context()))
	s.Eventually(func(c *assert.CollectT) { require.NoError(c, buy()) })
	s.Clean()
	assert.ElementsMatch(t, acknowledged, s.Agree(s.ID, len(acknowledged)))
}

func TestFullDiskOfRedisLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t, "4m")
	redis, err := servers.StartRedis(t.Context(), servers.Options{Dir: disk})
	require.NoError(t, err)
	t.Cleanup(redis.Kill)
	checkFullDisk(t, disk, redis.Process, map[string]string{"SECKILL_REDIS_URL": redis.URL}, func(s saletest.Sale) bool {
		return s.Redis().Ping(t.Context()).Err() != nil
	})
}

func TestFullDiskOfMySQLLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t, "256m")
	mysql, err := servers.StartMySQL(t.Context(), servers.Options{Dir: disk, Small: true, Args: []string{"--innodb-file-per-table=ON"}})
	require.NoError(t, err)
	t.Cleanup(mysql.Kill)
	settings := map[string]string{}
	for _, name := range []string{"stock", "order", "dtm"} {
		settings["SECKILL_"+strings.ToUpper(name)+"_DSN"], err = mysql.Admin.CreateDatabase(t.Context(), name, "password")
		require.NoError(t, err)
	}
	checkFullDisk(t, disk, mysql.Process, settings, func(s saletest.Sale) bool {
		log, err := os.ReadFile(s.Stack.Process(rig.API).Log)
		return err == nil && strings.Contains(string(log), "is full") || mysql.Ready(t.Context()) != nil // InnoDB stops if it cannot write its log
	})
}
