package gate

import (
	"context"

	"github.com/redis/go-redis/v9"

	"seckill/internal/group"
)

// A caller that gets no confirmation in this many milliseconds looks whether its purchase has ended, and asks again.
const replicaPatience = 100

var markScript = script("mark")

// awaitReplica tells each member the master of its shard, once a replica has all that this master has written so far.
// The members are of one node, as a lane's always are.
func (s *store) awaitReplica(ctx context.Context, members []*group.Member[Shard, string]) (err error) {
	mark := s.onShard(markScript, members[0].In, nil)
	var node redis.Cmdable = s.Redis
	if cluster, isCluster := s.Redis.(*redis.ClusterClient); isCluster { // It would send a WAIT, which has no key, to any node.
		if node, err = cluster.MasterForKey(ctx, mark.keys[0]); err != nil {
			return err
		}
	}
	pipe := node.Pipeline()
	master, replicas := mark.script.Eval(ctx, pipe, mark.keys, mark.args...), pipe.Do(ctx, "WAIT", 1, replicaPatience)
	if _, err := pipe.Exec(ctx); err != nil || replicas.Val() == int64(0) {
		return err
	}
	for _, member := range members {
		member.Out = master.Val().(string)
	}
	return nil
}
