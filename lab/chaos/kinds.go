package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
	"seckill/stack/process"
	"seckill/stack/rig"
)

// The targets that are not roles.
const (
	mariaDB, redisServer, rabbitMQ = "mariadb", "redis", "rabbitmq"
	bothAPIs, everything           = "both-apis", "everything"
	network, gates                 = "network", "gates"
)

// strike does harm for as long as a fault lasts, and returns once it has ended the harm.
type strike func(ctx context.Context, r *run, f fault) error

// kind is one way to do harm.
type kind struct {
	name string
	// takes lists what no other fault of the round may touch.
	takes  []string
	strike strike
}

func (o Options) allKinds() []kind {
	targets := []string{string(rig.API), string(rig.Stock), string(rig.Order), string(rig.Orchestrator), mariaDB, redisServer}
	if o.RabbitMQ {
		targets = append(targets, rabbitMQ)
	}
	var kinds []kind
	for _, target := range targets {
		takes := []string{target}
		kinds = append(kinds,
			kind{"kill-" + target, takes, toEach(target, kill)},
			kind{"freeze-" + target, takes, toEach(target, freeze)},
			kind{"restart-" + target, takes, toEach(target, restart)})
	}
	inRedis, onNetwork := []string{redisServer, gates}, []string{network}
	return append(kinds,
		kind{"kill-" + bothAPIs, []string{string(rig.API)}, toEach(bothAPIs, kill)},
		kind{"kill-" + everything, targets, toEach(everything, kill)},
		kind{"wipe-redis", inRedis, wipe},
		kind{"raise-gates", inRedis, raiseGates},
		kind{"lower-gates", inRedis, lowerGates},
		kind{"forget-buyers", inRedis, forgetBuyers},
		kind{"drop-requests", onNetwork, onCalls(dropRequests)},
		kind{"drop-replies", onNetwork, onCalls(dropReplies)},
		kind{"delay-calls", onNetwork, onCalls(delayCalls)},
		kind{"reorder-calls", onNetwork, onCalls(reorderCalls)},
		kind{"repeat-calls", onNetwork, onCalls(repeatCalls)},
		kind{"race-refusals", slices.Concat(inRedis, onNetwork), raceRefusals},
		kind{"race-wipe", slices.Concat(inRedis, onNetwork), raceWipe},
	)
}

// kinds returns the kinds that the options allow.
func (o Options) kinds() ([]kind, error) {
	kinds := o.allKinds()
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	for _, name := range o.Only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no fault is named %q; the faults are %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(kinds, func(k kind) bool { return len(o.Only) > 0 && !slices.Contains(o.Only, k.name) }), nil
}

// processes returns those that a target names. Of the API's instances, pick chooses one.
func (r *run) processes(target string, pick int) (found []*process.Process) {
	all := target == everything
	for _, instance := range r.Processes() {
		if role := instance.Roles[0]; all || string(role) == target || role == rig.API && target == bothAPIs {
			found = append(found, instance.Process)
		}
	}
	if target == string(rig.API) {
		return []*process.Process{found[pick%len(found)]}
	}
	if all || target == mariaDB {
		found = append(found, r.MySQL.Process)
	}
	if all || target == redisServer {
		found = append(found, r.Redis.Process)
	}
	if r.broker != nil && (all || target == rabbitMQ) {
		found = append(found, r.broker.Process)
	}
	return found
}

func toEach(target string, harm func(context.Context, *process.Process, time.Duration) error) strike {
	return func(ctx context.Context, r *run, f fault) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, victim := range r.processes(target, f.pick) {
			group.Go(func() error { return harm(ctx, victim, f.lasts) })
		}
		return group.Wait()
	}
}

func kill(ctx context.Context, victim *process.Process, lasts time.Duration) error {
	victim.Kill()
	if err := loop.Sleep(ctx, lasts); err != nil {
		return err
	}
	return victim.Start(ctx)
}

func freeze(ctx context.Context, victim *process.Process, lasts time.Duration) error {
	victim.Freeze()
	defer victim.Thaw()
	return loop.Sleep(ctx, lasts)
}

func restart(ctx context.Context, victim *process.Process, _ time.Duration) error {
	_ = victim.Stop() // with another fault under way, it may not be able to drain, and no promise says that it must
	return victim.Start(ctx)
}
