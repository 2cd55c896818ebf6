// Package local is the data directory of a stack on one machine: its lock, its secrets and ports,
// its private servers, and the settings that it publishes to `seckill env`.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"seckill/stack/servers"
	"seckill/stack/settings"
	"seckill/stack/statefile"
)

// A run that was just killed holds its lock for a moment longer.
const lockPatience = time.Second

// Dir is a data directory that this process has to itself.
type Dir struct {
	path    string
	owner   *flock.Flock
	ready   *flock.Flock
	servers *servers.Pair
}

// Open creates the directory if it is missing, and locks it.
func Open(ctx context.Context, path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, unusable(err)
	}
	dir := &Dir{path: path, owner: flock.New(filepath.Join(path, "owner.lock")), ready: readyLock(path)}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	switch _, err := dir.owner.TryLockContext(ctx, lockPatience/50); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("the directory %s is in use by another `seckill serve`: stop that one, or give this one its own with --dir", path)
	case err != nil:
		return nil, unusable(err)
	}
	return dir, nil
}

func unusable(err error) error {
	return fmt.Errorf("cannot use the data directory; choose one that you own with --dir: %w", err)
}

// Port returns the port that the directory keeps for role. DTM stores branch URLs, so they must outlast a restart.
func (d *Dir) Port(role settings.Role) (int, error) {
	return statefile.Port(filepath.Join(d.path, "ports", string(role)))
}

// Provide starts the private servers, and completes s with their addresses and the kept secrets.
func (d *Dir) Provide(ctx context.Context, s *settings.Settings) (err error) {
	if err := s.Fill(d.secret); err != nil {
		return err
	}
	if d.servers, err = servers.Start(ctx, servers.Options{Dir: d.path}); err != nil {
		return err
	}
	s.RedisURL = d.servers.Redis.URL
	for name, dsn := range s.Databases() {
		password, err := d.secret(name + "_password")
		if err != nil {
			return err
		}
		if *dsn, err = d.servers.MySQL.Admin.CreateDatabase(ctx, "seckill_"+name, password); err != nil {
			return err
		}
	}
	return nil
}

// Close stops the servers and frees the directory.
func (d *Dir) Close() (err error) {
	d.Withdraw()
	if d.servers != nil {
		err = d.servers.Stop()
	}
	return errors.Join(err, d.owner.Unlock())
}

func (d *Dir) secret(name string) (string, error) {
	return statefile.Secret(filepath.Join(d.path, "secrets", strings.ToLower(strings.TrimPrefix(name, "SECKILL_"))))
}
