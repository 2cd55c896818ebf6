package stacktest

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/servers"
	"seckill/stack/statefile"
)

const (
	clusterMasters, clusterSlots = 3, 16384
	clusterPatience, clusterPoll = 2 * time.Minute, 50 * time.Millisecond
)

// ClusterOptions shapes a Redis Cluster of three masters.
type ClusterOptions struct {
	// Replicas gives each master one replica.
	Replicas bool
	// Args returns further flags for the node with that number.
	Args func(node int) []string
}

// Cluster is a private Redis Cluster. Masters and Replicas are as they were at its start.
type Cluster struct {
	URL, Password     string
	Masters, Replicas []*servers.Redis
}

// StartCluster runs a Cluster until the test ends. Its other slots stay in service while one master is down.
func StartCluster(tb testing.TB, options ClusterOptions) *Cluster {
	tb.Helper()
	c := &Cluster{Password: statefile.NewSecret()}
	nodes := make([]*servers.Redis, clusterMasters, 2*clusterMasters)
	if options.Replicas {
		nodes = nodes[:cap(nodes)]
	}
	for n := range nodes {
		bus, err := statefile.NewPort()
		require.NoError(tb, err)
		args := []string{
			"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(bus), "--cluster-node-timeout", "5000", "--cluster-require-full-coverage", "no",
			"--cluster-replica-validity-factor", "0", "--masterauth", c.Password, "--repl-diskless-sync-delay", "0",
		}
		if options.Args != nil {
			args = append(args, options.Args(n)...)
		}
		nodes[n], err = servers.StartRedis(tb.Context(), servers.Options{Dir: tb.TempDir(), Password: c.Password, Args: args})
		require.NoError(tb, err)
		tb.Cleanup(nodes[n].Kill)
		if n < clusterMasters {
			require.NoError(tb, nodes[n].Do(tb.Context(), "CLUSTER", "ADDSLOTSRANGE", n*clusterSlots/clusterMasters, (n+1)*clusterSlots/clusterMasters-1).Err())
		}
		host, port, _ := net.SplitHostPort(nodes[n].Address)
		for _, earlier := range nodes[:n] {
			require.NoError(tb, earlier.Do(tb.Context(), "CLUSTER", "MEET", host, port, bus).Err())
		}
	}
	c.Masters, c.Replicas, c.URL = nodes[:clusterMasters], nodes[clusterMasters:], nodes[0].URL+"?cluster=true"
	c.awaitFormed(tb)
	return c
}

func (c *Cluster) awaitFormed(tb testing.TB) {
	tb.Helper()
	for n, replica := range c.Replicas {
		id := c.Masters[n].Do(tb.Context(), "CLUSTER", "MYID").Val()
		AwaitReply(tb, replica, "OK", "CLUSTER", "REPLICATE", id)
		AwaitReply(tb, replica, "master_link_status:up", "INFO")
		for _, master := range c.Masters {
			AwaitReply(tb, master, fmt.Sprint("slave ", id), "CLUSTER", "NODES")
		}
	}
	for _, node := range slices.Concat(c.Masters, c.Replicas) {
		AwaitReply(tb, node, "cluster_state:ok", "CLUSTER", "INFO")
		AwaitReply(tb, node, fmt.Sprint("cluster_slots_ok:", clusterSlots), "CLUSTER", "INFO")
	}
}

// AwaitReply repeats a command until its reply holds part.
func AwaitReply(tb testing.TB, server *servers.Redis, part string, command ...any) {
	tb.Helper()
	require.EventuallyWithT(tb, func(c *assert.CollectT) {
		assert.Contains(c, fmt.Sprint(server.Do(tb.Context(), command...).Result()), part)
	}, clusterPatience, clusterPoll)
}
