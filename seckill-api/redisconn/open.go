// Package redisconn connects to one Redis server, to a Sentinel's master or to a Cluster, as its URL says.
package redisconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	timeout = 3 * time.Second
	// A frozen master sends no redirection, so only a fresh map of the Cluster shows that its replica has taken over.
	clusterReloadInterval = 500 * time.Millisecond
)

func init() { redis.SetLogger(debugLog{}) }

// debugLog takes go-redis's own lines, which repeat errors that its callers get anyway.
type debugLog struct{}

func (debugLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "redis", "message", fmt.Sprintf(format, args...))
}

// Open returns a client, which connects at its first command. The URL is in one of go-redis's forms,
// with the scheme rediss for TLS:
//
//	redis://:PASSWORD@host:6379/0
//	redis://sentinel1:26379?addr=sentinel2:26379&master_name=NAME&password=PASSWORD
//	redis://:PASSWORD@node1:6379?addr=node2:6379
//
// A Cluster that has only one address is marked with ?cluster=true.
func Open(address string) (redis.UniversalClient, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		// url's own error would quote the password.
		return nil, errors.New("not a URL of the form redis://:password@host:6379/0; special characters in the password must be percent-encoded")
	}
	switch query := parsed.Query(); {
	case query.Has("master_name"):
		return openSentinel(address)
	case Replicated(address):
		query.Del("cluster")
		parsed.RawQuery = query.Encode()
		return openCluster(parsed.String())
	default:
		return openSingle(address)
	}
}

// Replicated reports whether the URL names Sentinels or a Cluster, where a replica can take its master's place.
func Replicated(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	query := parsed.Query()
	return query.Has("master_name") || query.Has("addr") || query.Get("cluster") == "true"
}

func openSingle(address string) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	bound(&options.DialTimeout, &options.ReadTimeout, &options.WriteTimeout)
	return redis.NewClient(options), nil
}

func openSentinel(address string) (redis.UniversalClient, error) {
	options, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	bound(&options.DialTimeout, &options.ReadTimeout, &options.WriteTimeout)
	verifyEachHost(options.TLSConfig)
	return redis.NewFailoverClient(options), nil
}

func openCluster(address string) (redis.UniversalClient, error) {
	options, err := redis.ParseClusterURL(address)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	bound(&options.DialTimeout, &options.ReadTimeout, &options.WriteTimeout)
	options.ClusterStateReloadInterval = clusterReloadInterval
	verifyEachHost(options.TLSConfig)
	return redis.NewClusterClient(options), nil
}

// bound sets the timeouts that the URL left out.
func bound(timeouts ...*time.Duration) {
	for _, t := range timeouts {
		*t = cmp.Or(*t, timeout)
	}
}

// verifyEachHost checks a certificate against the host that was dialled. go-redis would
// check every server's against the first host of the URL.
func verifyEachHost(config *tls.Config) {
	if config != nil {
		config.ServerName = ""
	}
}
