package preflight

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/redis/go-redis/v9"

	"seckill/seckill-api/redisconn"
)

func checkRedis(ctx context.Context, url string, acceptUnsynced bool) error {
	client, err := redisconn.Open(url)
	if err != nil {
		return err
	}
	defer client.Close()
	if cluster, ok := client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
			return checkNode(ctx, node, true, acceptUnsynced)
		})
	} else {
		err = checkNode(ctx, client, false, acceptUnsynced)
	}
	if lostConnection(err) || redis.IsLoadingError(err) {
		return noAnswer{err}
	}
	return err
}

func checkNode(ctx context.Context, node redis.UniversalClient, asCluster, acceptUnsynced bool) error {
	// Managed servers often hide CONFIG, but not INFO.
	text, err := node.Info(ctx).Result()
	if err != nil {
		return err
	}
	info := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info[name] = value
	}
	switch policy := info["maxmemory_policy"]; {
	case info["loading"] == "1": // until it is done, it reports aof_enabled:0
		return noAnswer{errors.New("it is loading its data")}
	case info["redis_mode"] == "sentinel":
		return errors.New("this is a Sentinel: add ?master_name=NAME to the URL")
	case info["cluster_enabled"] == "1" && !asCluster:
		return errors.New("this is a node of a Cluster: add ?cluster=true to the URL")
	case info["role"] == "slave":
		return errors.New("this is a replica, which takes no writes: name its master")
	case policy != "" && policy != "noeviction":
		return fmt.Errorf("the server has maxmemory-policy %s, so it can drop part of a gate; it must be noeviction", policy)
	}
	unsynced, err := findUnsynced(ctx, node, info)
	switch {
	case unsynced == "" || err != nil:
		return err
	case acceptUnsynced:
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
