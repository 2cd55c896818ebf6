package preflight

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/redis/go-redis/v9"

	"seckill/seckill-api/redisconn"
)

// redisCheck is what the API role asks of every Redis master.
type redisCheck struct {
	prefix         string
	acceptUnsynced bool
}

func (c redisCheck) run(ctx context.Context, url string) error {
	client, err := redisconn.Open(url)
	if err != nil {
		return err
	}
	defer client.Close()
	switch client := client.(type) {
	case *redis.ClusterClient:
		err = c.checkCluster(ctx, client)
	case *redis.Client:
		err = c.checkNode(ctx, client, false)
	}
	if lostConnection(err) || redis.IsLoadingError(err) {
		return noAnswer{err}
	}
	return err
}

// checkCluster passes over a master that is down while others answer, so that their sales go on after a restart.
func (c redisCheck) checkCluster(ctx context.Context, cluster *redis.ClusterClient) error {
	return cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		err := c.checkNode(ctx, node, true)
		if lostConnection(err) {
			slog.Warn("a master of the Cluster does not answer, and has not been checked", "node", node.Options().Addr, "error", err)
			return nil
		}
		return err
	})
}

func (c redisCheck) checkNode(ctx context.Context, node *redis.Client, asCluster bool) error {
	// Managed servers often hide CONFIG, but not INFO.
	text, err := node.Info(ctx).Result()
	if redis.IsPermissionError(err) {
		return checkPermissions(ctx, node, c.prefix)
	}
	if err != nil {
		return err
	}
	info := redisconn.ParseInfo(text)
	switch policy := info["maxmemory_policy"]; {
	case info["loading"] == "1": // until it is done, it reports aof_enabled:0
		return noAnswer{errors.New("it is loading its data")}
	case info["redis_mode"] == "sentinel" || info["server_mode"] == "sentinel": // the second is Valkey's name
		return errors.New("this is a Sentinel: add ?master_name=NAME to the URL")
	case info["cluster_enabled"] == "1" && !asCluster:
		return errors.New("this is a node of a Cluster: add ?cluster=true to the URL")
	case info["role"] == "slave":
		return errors.New("this is a replica, which takes no writes: name its master")
	case policy != "" && policy != "noeviction":
		return fmt.Errorf("the server has maxmemory-policy %s, so it can drop part of a gate; it must be noeviction", policy)
	}
	if err := checkPermissions(ctx, node, c.prefix); err != nil {
		return err
	}
	unsynced, err := findUnsynced(ctx, node, info)
	switch {
	case unsynced == "" || err != nil:
		return err
	case c.acceptUnsynced:
		slog.Warn("a crash of Redis can lose queued purchases", "because", unsynced)
		return nil
	}
	return fmt.Errorf("the server %s, so its crash can lose queued purchases; change that, or accept it with --accept-unsynced-redis", unsynced)
}

// findUnsynced says why the server cannot be trusted to sync every write, or returns "".
func findUnsynced(ctx context.Context, node redis.UniversalClient, info map[string]string) (string, error) {
	if info["aof_enabled"] == "0" {
		return "has appendonly no, not yes", nil
	}
	config, err := node.ConfigGet(ctx, "*appendfsync*").Result()
	switch {
	case lostConnection(err):
		return "", err
	case config["appendfsync"] == "":
		return "does not show its appendfsync setting", nil
	case config["appendfsync"] != "always":
		return "has appendfsync " + config["appendfsync"] + ", not always", nil
	case config["no-appendfsync-on-rewrite"] == "yes":
		return "has no-appendfsync-on-rewrite yes, not no", nil
	}
	return "", nil
}
