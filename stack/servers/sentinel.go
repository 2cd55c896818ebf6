package servers

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"seckill/internal/loop"
	"seckill/stack/statefile"
)

//go:embed sentinel.conf
var sentinelConfig string

const (
	masterName    = "gate"
	sentinelCount = 3
)

// ReplicatedRedis is a master, one replica, and the Sentinels that watch them.
type ReplicatedRedis struct {
	// URL names the Sentinels, so a client that uses it follows a failover.
	URL       string
	Nodes     []*Redis
	Sentinels []*Redis
}

// StartReplicatedRedis returns once the Sentinels are able to fail over.
func StartReplicatedRedis(ctx context.Context, options Options) (*ReplicatedRedis, error) {
	group := &ReplicatedRedis{}
	if err := group.start(ctx, options); err != nil {
		group.Kill()
		return nil, err
	}
	return group, nil
}

func (g *ReplicatedRedis) start(ctx context.Context, options Options) error {
	options.Password = cmp.Or(options.Password, statefile.NewSecret())
	options.Args = slices.Concat(options.Args, []string{"--masterauth", options.Password, "--repl-diskless-sync-delay", "0"})
	for n := range 2 {
		node, err := StartRedis(ctx, options.In(fmt.Sprint("node-", n+1)))
		if err != nil {
			return err
		}
		g.Nodes = append(g.Nodes, node)
	}
	master, replica := g.Nodes[0], g.Nodes[1]
	if err := replica.follow(ctx, master); err != nil {
		return err
	}
	options.Args = []string{"--sentinel"}
	query := url.Values{"master_name": {masterName}, "password": {options.Password}}
	for n := range sentinelCount {
		sentinel, err := startRedis(ctx, options.In(fmt.Sprint("sentinel-", n+1)), func(h home) string {
			return fmt.Sprintf(sentinelConfig, h.port, h.password, masterName, master.home.port)
		})
		if err != nil {
			return err
		}
		g.Sentinels = append(g.Sentinels, sentinel)
		if n > 0 {
			query.Add("addr", sentinel.Address)
		}
	}
	g.URL = g.Sentinels[0].URL + "?" + query.Encode()
	return g.awaitWatched(ctx)
}

// Roles returns the node that the Sentinels now hold to be the master, and the other one.
func (g *ReplicatedRedis) Roles(ctx context.Context) (master, replica *Redis, err error) {
	address, err := g.Sentinels[0].Do(ctx, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", masterName).StringSlice()
	if err != nil {
		return nil, nil, err
	}
	if net.JoinHostPort(address[0], address[1]) == g.Nodes[0].Address {
		return g.Nodes[0], g.Nodes[1], nil
	}
	return g.Nodes[1], g.Nodes[0], nil
}

// CutReplica stops replication until MendReplica or FailOver, so the replica falls behind.
// Sentinels do not promote a replica that has been cut off for more than 30 seconds.
func (g *ReplicatedRedis) CutReplica(ctx context.Context) error {
	_, replica, err := g.Roles(ctx)
	if err != nil {
		return err
	}
	return errors.Join(replica.Do(ctx, "CONFIG", "SET", "masterauth", "wrong").Err(), replica.Do(ctx, "CLIENT", "KILL", "TYPE", "master").Err())
}

// MendReplica undoes CutReplica, and waits until the replica has caught up.
func (g *ReplicatedRedis) MendReplica(ctx context.Context) error {
	master, replica, err := g.Roles(ctx)
	if err != nil {
		return err
	}
	return replica.follow(ctx, master)
}

// FailOver kills the master, and waits until the Sentinels have promoted the replica. The old master then
// comes back as the replica, without the writes that only it had. It returns once the group can fail over again.
func (g *ReplicatedRedis) FailOver(ctx context.Context) error {
	old, promoted, err := g.Roles(ctx)
	if err != nil {
		return err
	}
	old.Kill()
	err = loop.Await(ctx, "the Sentinels to promote the replica", poll, patience, func() bool {
		master, _, err := g.Roles(ctx)
		return err == nil && master == promoted
	})
	if err != nil {
		return err
	}
	config := fmt.Sprintf(redisConfig+"replicaof 127.0.0.1 %d\n", old.home.port, old.home.password, promoted.home.port)
	if err := errors.Join(statefile.Write(old.home.file("redis.conf"), config), old.Start(ctx)); err != nil {
		return err
	}
	return errors.Join(old.follow(ctx, promoted), g.awaitWatched(ctx))
}

// Kill ends every node and Sentinel.
func (g *ReplicatedRedis) Kill() {
	for _, server := range slices.Concat(g.Sentinels, g.Nodes) {
		server.Kill()
	}
}

// awaitWatched waits until each Sentinel knows the other Sentinels and a replica that it could promote.
func (g *ReplicatedRedis) awaitWatched(ctx context.Context) error {
	return loop.Await(ctx, "the Sentinels to find each other and the replica", poll, patience, func() bool {
		return !slices.ContainsFunc(g.Sentinels, func(sentinel *Redis) bool {
			peers, _ := sentinel.Do(ctx, "SENTINEL", "SENTINELS", masterName).Slice()
			replicas, _ := sentinel.Do(ctx, "SENTINEL", "REPLICAS", masterName).Slice()
			return len(peers) < sentinelCount-1 || !strings.Contains(fmt.Sprint(replicas), " flags slave ")
		})
	})
}

// follow makes r a replica of master, also after a restart, and waits until it has the master's data.
func (r *Redis) follow(ctx context.Context, master *Redis) error {
	err := errors.Join(
		r.Do(ctx, "CONFIG", "SET", "masterauth", master.home.password).Err(),
		r.Do(ctx, "REPLICAOF", "127.0.0.1", strconv.Itoa(master.home.port)).Err(),
		r.Do(ctx, "CONFIG", "REWRITE").Err())
	if err != nil {
		return err
	}
	return loop.Await(ctx, "the replica to catch up", poll, patience, func() bool {
		status, _ := r.Info(ctx, "master_link_status")
		return status == "up"
	})
}
