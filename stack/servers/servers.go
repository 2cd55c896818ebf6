// Package servers runs a private MariaDB (or MySQL) and Redis in a directory. Both listen on
// loopback only, ask for a password, sync every commit, and are started again if they die.
package servers

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/stack/statefile"
)

// A replica or a Sentinel is asked this often, and for this long, whether it is ready.
const poll, patience = 50 * time.Millisecond, 2 * time.Minute

// Options says where and how a server runs.
type Options struct {
	// Dir holds the server's data, port, password and log.
	Dir string
	// Small trades throughput for memory and a quick start. It gives up no sync.
	Small bool
	// MySQLProgram is the path of mariadbd or of Oracle's mysqld. Empty means whichever is installed.
	MySQLProgram string
	// RedisProgram is the path of a server that speaks for Redis, such as Valkey. Empty means redis-server.
	RedisProgram string
	// RabbitMQProgram is the path of rabbitmq-server. Empty means the one that is installed.
	RabbitMQProgram string
	// Password, if set, takes the place of the one in Dir.
	Password string
	// Args are further flags, for a server that is started by itself. For RabbitMQ they are lines of its configuration.
	Args []string
}

// Pair is one server of each kind.
type Pair struct {
	MySQL *MySQL
	Redis *Redis
}

// Start starts both servers in folders of options.Dir, and waits until they are ready.
func Start(ctx context.Context, options Options) (*Pair, error) {
	var pair Pair
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		pair.MySQL, err = StartMySQL(ctx, options.In("mysql"))
		return err
	})
	group.Go(func() (err error) {
		pair.Redis, err = StartRedis(ctx, options.In("redis"))
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, pair.Stop())
	}
	return &pair, nil
}

// Stop shuts both servers down.
func (p *Pair) Stop() (err error) {
	if p.Redis != nil {
		err = p.Redis.Stop()
	}
	if p.MySQL != nil {
		err = errors.Join(err, p.MySQL.Stop())
	}
	return err
}

// Kill ends both servers at once, which is quicker than Stop when their data is to be thrown away.
func (p *Pair) Kill() {
	p.Redis.Kill()
	p.MySQL.Kill()
}

// In returns the same options for a folder of Dir.
func (o Options) In(folder string) Options {
	o.Dir = filepath.Join(o.Dir, folder)
	return o
}

// home is a server's directory, with the port and password that are kept in it.
type home struct {
	dir      string
	port     int
	password string
}

func openHome(options Options) (h home, err error) {
	if h.dir, err = filepath.Abs(options.Dir); err != nil {
		return h, err
	}
	if h.port, err = statefile.Port(h.file("port")); err != nil {
		return h, err
	}
	if h.password = options.Password; h.password == "" {
		h.password, err = statefile.Secret(h.file("password"))
	}
	return h, err
}

func (h home) file(name string) string { return filepath.Join(h.dir, name) }

// Addresses reaches a pair of servers, whoever runs them.
type Addresses struct {
	MySQL    Admin
	RedisURL string
}

// Addresses returns how to reach the pair.
func (p *Pair) Addresses() Addresses { return Addresses{MySQL: p.MySQL.Admin, RedisURL: p.Redis.URL} }
