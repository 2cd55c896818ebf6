package chaos

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
)

const (
	// sentinelGroup is the name under which the rig's Sentinels watch the master.
	sentinelGroup = "gate"
	maxReplicaLag = 3 * time.Second
	// timeToNotice is about how long the master is dead before the Sentinels are told.
	timeToNotice = time.Second
)

// holdSentinels keeps the Sentinels from calling a master dead by themselves. Otherwise a freeze, or
// just a busy machine, would turn into a failover in the middle of another fault's clearing up.
func (r *run) holdSentinels(ctx context.Context) (err error) {
	for _, sentinel := range r.ReplicatedRedis.Sentinels {
		err = errors.Join(err, sentinel.Do(ctx, "SENTINEL", "SET", sentinelGroup, "down-after-milliseconds", time.Hour.Milliseconds()).Err())
	}
	return err
}

// failOver cuts off the replica, kills the master a little later, and has the Sentinels promote
// the replica. Whatever the master has written since the cut is lost.
func failOver(ctx context.Context, r *run, f fault) error {
	servers := r.ReplicatedRedis
	old, _, err := servers.Roles(ctx)
	// MendReplica waits for a replica that is still catching up after an earlier fault.
	if err := errors.Join(err, servers.MendReplica(ctx), servers.CutReplica(ctx), loop.Sleep(ctx, min(f.lasts, maxReplicaLag))); err != nil {
		return err
	}
	r.crowd.failedOver = true
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return servers.FailOver(ctx) })
	group.Go(func() error {
		return loop.Until(ctx, timeToNotice, patience, func() error {
			if old.PID() != 0 {
				return errors.New("the master is still up")
			}
			return servers.Sentinels[0].Do(ctx, "SENTINEL", "FAILOVER", sentinelGroup).Err()
		})
	})
	return group.Wait()
}

// fillRedis puts Redis over its maxmemory, so that it refuses every command that needs memory.
func fillRedis(ctx context.Context, r *run, f fault) error {
	master, err := r.MasterRedis(ctx)
	if err != nil {
		return err
	}
	return errors.Join(master.SetMaxMemory(ctx, 1), loop.Sleep(ctx, f.lasts), master.SetMaxMemory(ctx, 0))
}

// switchOver makes the standby the primary. The old primary stays up, read-only, with all its connections.
func switchOver(ctx context.Context, r *run, _ fault) error { return r.ReplicatedMySQL.SwitchOver(ctx) }
