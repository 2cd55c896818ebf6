package rig

import (
	"context"

	"golang.org/x/sync/errgroup"

	"seckill/stack/servers"
)

// startServers starts the private servers side by side, and fills in their addresses.
func (r *Rig) startServers(ctx context.Context, addresses *servers.Addresses) error {
	options := servers.Options{Dir: r.Dir, Small: r.options.Small}
	r.cleanups = append(r.cleanups, r.killServers)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		addresses.MySQL, err = r.startMySQL(ctx, options.In("mysql"))
		return err
	})
	group.Go(func() (err error) {
		addresses.RedisURL, err = r.startRedis(ctx, options.In("redis"))
		return err
	})
	return group.Wait()
}

func (r *Rig) startMySQL(ctx context.Context, options servers.Options) (admin servers.Admin, err error) {
	if !r.options.ReplicateMySQL {
		if r.MySQL, err = servers.StartMySQL(ctx, options); err != nil {
			return "", err
		}
		return r.MySQL.Admin, nil
	}
	if r.ReplicatedMySQL, err = servers.StartReplicatedMySQL(ctx, options); err != nil {
		return "", err
	}
	r.MySQL = r.ReplicatedMySQL.Primary()
	return r.ReplicatedMySQL.Admin, nil
}

func (r *Rig) startRedis(ctx context.Context, options servers.Options) (url string, err error) {
	if !r.options.ReplicateRedis {
		if r.Redis, err = servers.StartRedis(ctx, options); err != nil {
			return "", err
		}
		return r.Redis.URL, nil
	}
	if r.ReplicatedRedis, err = servers.StartReplicatedRedis(ctx, options); err != nil {
		return "", err
	}
	r.Redis = r.ReplicatedRedis.Nodes[0]
	return r.ReplicatedRedis.URL, nil
}

func (r *Rig) killServers() {
	if r.ReplicatedRedis != nil {
		r.ReplicatedRedis.Kill()
	} else if r.Redis != nil {
		r.Redis.Kill()
	}
	if r.ReplicatedMySQL != nil {
		r.ReplicatedMySQL.Kill()
	} else if r.MySQL != nil {
		r.MySQL.Kill()
	}
}

// MasterRedis returns the private Redis that now takes the writes.
func (r *Rig) MasterRedis(ctx context.Context) (*servers.Redis, error) {
	if r.ReplicatedRedis == nil {
		return r.Redis, nil
	}
	master, _, err := r.ReplicatedRedis.Roles(ctx)
	return master, err
}

// WipeRedis makes Redis lose the rig's data: everything on a private server, and the rig's own keys on a shared one.
func (r *Rig) WipeRedis(ctx context.Context) error {
	if r.Redis != nil && r.Redis.URL == r.RedisURL {
		return r.Redis.Wipe(ctx)
	}
	_, err := r.Gates.Wipe(ctx)
	return err
}
