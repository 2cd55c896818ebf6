// Package chaos runs a crowd against real processes while it breaks them, and then checks the seven
// promises against what the crowd was told and what the databases hold. It never asks the product's audit.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/servers"
)

// patience is how long the system may take, with everything up, over what should take it seconds.
const patience = time.Minute

// Options shapes a run.
type Options struct {
	// Seed fixes the schedule of faults and the crowd's dice. How the two interleave is up to the machine.
	Seed uint64
	// New faults begin for Duration, and after that until there have been MinFaults and MinPurchases have been admitted.
	Duration                time.Duration
	MinFaults, MinPurchases int
	// Rate is the most purchases that the crowd sends in a second.
	Rate int
	// Only names the kinds of fault to use, where empty means all, and Skip those to leave out.
	Only, Skip []string
	RabbitMQ   bool
	// LeanWebhook leaves order.created out of the webhook, which spares an HTTP call for each order.
	LeanWebhook bool
	// Binary is the seckill program. Empty means the one that is running.
	Binary string
	// Progress gets a line for each round of faults.
	Progress io.Writer
}

// run is the stack under test, and the record of what happens to it.
type run struct {
	Options
	*rig.Rig
	network  *faults.Proxy
	broker   *servers.RabbitMQ
	db       fixture.Databases
	crowd    *crowd
	branch   *couponBranch
	feed     listener
	receiver receiver
	// ownServers is the coupon branch and the webhook's endpoint.
	ownServers []*httptest.Server
	report     *Report
	wipes      wipes
}

// Run returns an error only if it could not carry out the run. A broken checker.Promise is in the report.
// After either, it keeps the stack's logs and data.
func Run(ctx context.Context, options Options) (*Report, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	fmt.Fprintf(options.Progress, "Seed %d. Breaking a throw-away stack under a crowd.\n", options.Seed)
	dir, err := os.MkdirTemp("", "seckill-chaos-")
	if err != nil {
		return nil, err
	}
	r := &run{Options: options, network: faults.New(), report: newReport(options.Seed), wipes: wipes{}}
	err = r.start(ctx, dir)
	if err == nil {
		err = r.tormentAndJudge(ctx)
	}
	r.close()
	switch {
	case ctx.Err() != nil:
		return nil, errors.Join(ctx.Err(), os.RemoveAll(dir))
	case err != nil:
		return r.report, fmt.Errorf("%w\nlogs and data are kept in %s", err, dir)
	case r.report.Broken() > 0:
		r.report.Dir = dir
		return r.report, nil
	}
	return r.report, os.RemoveAll(dir)
}

func (o Options) check() error {
	if o.Duration < 0 || o.MinFaults < 0 || o.MinPurchases < 0 || o.Duration == 0 && o.MinFaults == 0 && o.MinPurchases == 0 {
		return errors.New("the duration, the faults and the purchases cannot be below zero, and one of them must be above it")
	}
	if o.Rate < minRate || o.Rate > maxRate {
		return fmt.Errorf("the rate must be from %d to %d purchases a second", minRate, maxRate)
	}
	_, err := o.Faults()
	return err
}

func (r *run) start(ctx context.Context, dir string) (err error) {
	r.branch = newCouponBranch()
	settings := map[string]string{"SECKILL_BRANCH": couponKey + "=" + r.network.Front(couponKey, r.serve(r.branch))}
	if r.RabbitMQ {
		if r.broker, err = servers.StartRabbitMQ(ctx, servers.Options{Dir: filepath.Join(dir, "rabbitmq")}); err != nil {
			return err
		}
		settings["SECKILL_RABBITMQ_URL"] = r.broker.URL
	}
	r.Rig, err = rig.Start(ctx, rig.Options{
		Binary: r.Binary, Dir: dir, Settings: settings, Proxy: r.network.Front,
		ReplicateRedis: r.allows(redisFailover), ReplicateMySQL: r.allows(mariaDBSwitchover),
		Instances: map[rig.Role]int{rig.API: len(crowd{}.apis)}, Without: []rig.Role{rig.Console},
	})
	if err != nil {
		return err
	}
	r.branch.locked(func() { r.branch.secret = r.BranchSecret })
	if r.ReplicatedRedis != nil {
		if err := r.holdSentinels(ctx); err != nil {
			return err
		}
	}
	if r.db, err = fixture.Connect(r.Rig); err != nil {
		return err
	}
	r.feed.heard, r.receiver.heard = histories{}, histories{}
	r.feed.deadlines = &deadlines{byOrder: map[string]deadline{}}
	if err := r.subscribe(ctx); err != nil {
		return err
	}
	r.crowd, err = newCrowd(ctx, r.Rig, r.Seed, r.Rate)
	return err
}

// serve serves handler on loopback until the run ends, and returns its URL.
func (r *run) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	r.ownServers = append(r.ownServers, server)
	return server.URL
}

func (r *run) tormentAndJudge(ctx context.Context) error {
	listening, stop := context.WithCancel(ctx)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	reader.Go(func() { r.feed.followFeed(listening, r.crowd.newClient()) })
	if err := r.torment(ctx); err != nil {
		return err
	}
	return r.judge(ctx)
}

// torment runs the schedule under the crowd. When it returns, everything is up and every client has had its answer.
func (r *run) torment(ctx context.Context) error {
	calls, giveUp := context.WithCancel(ctx)
	defer giveUp()
	open, closeDoors := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		r.crowd.run(calls, open, func(err error) { r.report.violate(recovery, "a sale cannot be opened or closed", "%v", err) })
	})
	running.Go(func() { r.watch(open) })
	err := r.followSchedule(ctx)
	if err != nil {
		giveUp()
	}
	closeDoors()
	defer time.AfterFunc(patience, giveUp).Stop()
	running.Wait()
	return err
}

func (r *run) close() {
	if r.Rig != nil {
		r.Close()
	}
	r.network.Close()
	for _, server := range r.ownServers {
		server.Close()
	}
	if r.broker != nil {
		r.broker.Close()
	}
	if r.db.Stock != nil {
		r.db.Close()
	}
}
