package chaos

import (
	"context"
	"errors"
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
	network, gates, branch         = "network", "gates", "branch"
)

// The faults that need a replica. Without them, the run uses single servers.
const redisFailover, mariaDBSwitchover = "failover-redis", "switchover-mariadb"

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
	inGates, inRedis, onNetwork, inBranch := []string{gates}, []string{redisServer, gates}, []string{network}, []string{branch}
	return append(kinds,
		kind{"kill-" + bothAPIs, []string{string(rig.API)}, toEach(bothAPIs, kill)},
		kind{"kill-" + everything, targets, toEach(everything, kill)},
		kind{"wipe-redis", inRedis, wipe},
		kind{"raise-gates", inGates, raiseGates},
		kind{"lower-gates", inGates, lowerGates},
		kind{"forget-buyers", inGates, forgetBuyers},
		kind{redisFailover, []string{redisServer}, failOver},
		kind{"full-redis", inRedis, fillRedis},
		kind{mariaDBSwitchover, []string{mariaDB}, switchOver},
		kind{"drop-requests", onNetwork, onCalls(dropRequests)},
		kind{"drop-replies", onNetwork, onCalls(dropReplies)},
		kind{"delay-calls", onNetwork, onCalls(delayCalls)},
		kind{"reorder-calls", onNetwork, onCalls(reorderCalls)},
		kind{"repeat-calls", onNetwork, onCalls(repeatCalls)},
		kind{"race-refusals", slices.Concat(inRedis, onNetwork), raceRefusals},
		kind{"race-wipe", slices.Concat(inRedis, onNetwork), raceWipe},
		kind{"webhook-down", []string{"webhook"}, takeReceiverDown},
		kind{"branch-bare-refusals", inBranch, misbehave(bareRefusals)},
		kind{"branch-refuses-undos", inBranch, misbehave(refusesUndos)},
		kind{"branch-poison", inBranch, poison},
		kind{"branch-down", inBranch, misbehave(unreachable)},
		kind{"branch-abandoned", inBranch, misbehave(unreachable, forceStop)},
	)
}

// Faults names the kinds of fault that the options allow.
func (o Options) Faults() (names []string, err error) {
	for _, k := range o.allKinds() {
		names = append(names, k.name)
	}
	for _, name := range slices.Concat(o.Only, o.Skip) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no fault is named %q; the faults are %s", name, strings.Join(names, ", "))
		}
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !o.allows(name) }); len(names) == 0 {
		return nil, errors.New("every fault is left out")
	}
	return names, nil
}

func (o Options) allows(fault string) bool {
	return (len(o.Only) == 0 || slices.Contains(o.Only, fault)) && !slices.Contains(o.Skip, fault)
}

// processes returns those that a target names. Of the API's instances, pick chooses one.
// Of a server with a replica, it is the one that takes the writes.
func (r *run) processes(ctx context.Context, target string, pick int) (found []*process.Process, err error) {
	all := target == everything
	for _, instance := range r.Processes() {
		if role := instance.Roles[0]; all || string(role) == target || role == rig.API && target == bothAPIs {
			found = append(found, instance.Process)
		}
	}
	if target == string(rig.API) {
		return []*process.Process{found[pick%len(found)]}, nil
	}
	if all || target == mariaDB {
		primary := r.MySQL
		if r.ReplicatedMySQL != nil {
			primary = r.ReplicatedMySQL.Primary()
		}
		found = append(found, primary.Process)
	}
	if all || target == redisServer {
		master, err := r.MasterRedis(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, master.Process)
	}
	if r.broker != nil && (all || target == rabbitMQ) {
		found = append(found, r.broker.Process)
	}
	return found, nil
}

func toEach(target string, harm func(context.Context, *process.Process, time.Duration) error) strike {
	return func(ctx context.Context, r *run, f fault) error {
		victims, err := r.processes(ctx, target, f.pick)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		for _, victim := range victims {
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
