package servers

import (
	"context"
	_ "embed"
	"fmt"
	"net/url"

	"github.com/redis/go-redis/v9"

	"seckill/seckill-api/redisconn"
	"seckill/stack/process"
	"seckill/stack/statefile"
)

//go:embed redis.conf
var redisConfig string

// Redis is a private Redis server.
type Redis struct {
	*process.Process
	// URL is in go-redis's form, with the password.
	URL string
}

// StartRedis starts a server in options.Dir and waits until it has loaded its data.
func StartRedis(ctx context.Context, options Options) (*Redis, error) {
	program, err := process.Find("redis-server", "redis-server")
	if err != nil {
		return nil, err
	}
	home, err := openHome(options.Dir)
	if err != nil {
		return nil, err
	}
	if err := statefile.Write(home.file("redis.conf"), fmt.Sprintf(redisConfig, home.port, home.password)); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "redis", User: url.UserPassword("", home.password), Host: statefile.Loopback(home.port), Path: "/0"}
	server := &Redis{URL: address.String()}
	server.Process = &process.Process{
		Name: "Redis", Path: program, Args: append([]string{home.file("redis.conf")}, options.Args...),
		Dir: home.dir, Log: home.file("log"), Supervised: true,
		Ready: func(ctx context.Context) error {
			client := redis.NewClient(&redis.Options{Addr: address.Host, Password: home.password, MaxRetries: -1, DialerRetries: 1})
			defer client.Close()
			return client.Ping(ctx).Err()
		},
	}
	if err := server.Start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}

// Wipe makes the running server lose all its keys and scripts, as a server with a new disk would.
func (r *Redis) Wipe(ctx context.Context) error {
	client, err := redisconn.Open(r.URL)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.FlushAll(ctx).Err(); err != nil {
		return err
	}
	return client.ScriptFlush(ctx).Err()
}
