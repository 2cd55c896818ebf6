package chaos

import (
	"context"
	"errors"
	"time"

	"seckill/internal/loop"
)

const (
	// The Sentinels call a master dead after quickVerdict during a failover fault, and otherwise after slowVerdict.
	// So no other fault turns into a failover that the run has not counted.
	quickVerdict, slowVerdict = time.Second, time.Hour
	// Sentinels do not promote a replica that has been cut off for ten times their verdict.
	maxReplicaLag = 3 * time.Second
)

func (r *run) setVerdict(ctx context.Context, after time.Duration) (err error) {
	for _, sentinel := range r.ReplicatedRedis.Sentinels {
		err = errors.Join(err, sentinel.Do(ctx, "SENTINEL", "SET", "gate", "down-after-milliseconds", after.Milliseconds()).Err())
	}
	return err
}

// failOver cuts off the replica, kills the master a little later, and has the Sentinels promote
// the replica. Whatever the master has written since the cut is lost.
func failOver(ctx context.Context, r *run, f fault) error {
	if err := errors.Join(r.ReplicatedRedis.CutReplica(ctx), loop.Sleep(ctx, min(f.lasts, maxReplicaLag)), r.setVerdict(ctx, quickVerdict)); err != nil {
		return err
	}
	r.crowd.failedOver = true
	return errors.Join(r.ReplicatedRedis.FailOver(ctx), r.setVerdict(ctx, slowVerdict))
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
