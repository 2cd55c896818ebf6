package servers

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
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
	// Address is the server's host and port.
	Address string

	home home
}

// StartRedis starts a server in options.Dir and waits until it has loaded its data.
func StartRedis(ctx context.Context, options Options) (*Redis, error) {
	return startRedis(ctx, options, func(h home) string { return fmt.Sprintf(redisConfig, h.port, h.password) })
}

func startRedis(ctx context.Context, options Options, config func(home) string) (*Redis, error) {
	program, err := process.Find("redis-server", cmp.Or(options.RedisProgram, "redis-server"))
	if err != nil {
		return nil, err
	}
	home, err := openHome(options)
	if err != nil {
		return nil, err
	}
	if err := statefile.Write(home.file("redis.conf"), config(home)); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "redis", User: url.UserPassword("", home.password), Host: statefile.Loopback(home.port), Path: "/0"}
	server := &Redis{URL: address.String(), Address: address.Host, home: home}
	server.Process = &process.Process{
		Name: "Redis", Path: program, Args: append([]string{home.file("redis.conf")}, options.Args...),
		Dir: home.dir, Log: home.file("log"), Supervised: true,
		Ready: func(ctx context.Context) error { return server.Do(ctx, "PING").Err() },
	}
	if err := server.Start(ctx); err != nil {
		return nil, err
	}
	return server, nil
}

// Do runs one command on this very server, on a connection of its own.
func (r *Redis) Do(ctx context.Context, command ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: r.Address, Password: r.home.password, Protocol: 2, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	return client.Do(ctx, command...)
}

// Wipe makes the running server lose all its keys and scripts, as a server with a new disk would.
func (r *Redis) Wipe(ctx context.Context) error {
	return errors.Join(r.Do(ctx, "FLUSHALL").Err(), r.Do(ctx, "SCRIPT", "FLUSH").Err())
}

// SetMaxMemory sets the server's maxmemory. With 1 it is full whatever it holds, and with 0 it has no limit.
func (r *Redis) SetMaxMemory(ctx context.Context, bytes int64) error {
	return r.Do(ctx, "CONFIG", "SET", "maxmemory", bytes).Err()
}

// Info returns one field of the server's INFO.
func (r *Redis) Info(ctx context.Context, field string) (string, error) {
	text, err := r.Do(ctx, "INFO").Text()
	return redisconn.ParseInfo(text)[field], err
}
