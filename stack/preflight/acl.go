package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"seckill/internal/rpc"
)

// probes holds a harmless use of each command that the API role sends, itself or from a script.
// KEY and CHANNEL stand for names under its prefix.
var probes = []string{
	"PING", "INFO replication", "TIME", "WAIT 0 1", "EVAL return 0", "EVALSHA 0 0", "PUBLISH CHANNEL 0",
	"EXISTS KEY", "PEXPIREAT KEY 1", "PERSIST KEY",
	"HGET KEY f", "HMGET KEY f", "HGETALL KEY", "HKEYS KEY", "HLEN KEY", "HVALS KEY", "HEXISTS KEY f", "HSCAN KEY 0", "HSET KEY f 0", "HINCRBY KEY f 0", "HDEL KEY f",
	"ZADD KEY XX 0 m", "ZSCORE KEY m", "ZRANGE KEY 0 0", "ZRANGEBYLEX KEY - +", "ZRANGEBYSCORE KEY 0 0", "ZREM KEY m", "ZREMRANGEBYLEX KEY - +",
	"UNLINK KEY",
}

// checkPermissions names what an ACL forbids. Without this a purchase would be the first to find out.
func checkPermissions(ctx context.Context, node *redis.Client, prefix string) error {
	names := map[string]string{"KEY": prefix + ":{check}", "CHANNEL": prefix + ":check"}
	missing := map[string]bool{}
	note := func(command string, err error) {
		if lack := lackIn(err, command, prefix); lack != "" {
			missing[lack] = true
		}
	}
	for _, probe := range probes {
		var command []any
		for word := range strings.FieldsSeq(probe) {
			command = append(command, cmp.Or(names[word], word))
		}
		err := node.Do(ctx, command...).Err()
		if lostConnection(err) {
			return err
		}
		note(strings.Fields(probe)[0], err)
	}
	subscription := node.Subscribe(ctx, names["CHANNEL"])
	defer subscription.Close()
	_, err := subscription.ReceiveTimeout(ctx, rpc.Timeout)
	note("SUBSCRIBE", err)
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("this Redis user may not use %s; it needs the ACL rules: %s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "), aclRules(prefix))
}

// lackIn returns what err says that the user lacks. Other errors, such as a redirection or a full memory, come after the ACL has passed.
func lackIn(err error, command, prefix string) string {
	switch text := fmt.Sprint(err); {
	case !redis.IsPermissionError(err) && !strings.HasPrefix(text, "ERR unknown command"):
		return ""
	case strings.Contains(text, "access") && strings.Contains(text, "channel"):
		return "the channels " + prefix + ":*"
	case strings.Contains(text, "access") && strings.Contains(text, "key"):
		return "the keys " + prefix + ":*"
	default:
		return command
	}
}

func aclRules(prefix string) string {
	return fmt.Sprintf("~%[1]s:* &%[1]s:* +@read +@write +@scripting +@pubsub +@connection -@dangerous +info +time +wait +config|get +cluster|shards +cluster|slots", prefix)
}
