// Package chaos runs a crowd against real processes while it breaks them, and then checks the seven
// promises against what the crowd was told and what the databases hold. It never asks the product's audit.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
	"seckill/lab/faults"
	"seckill/stack/rig"
	"seckill/stack/servers"
)

// patience is how long the system may take, with everything up, over what should take it seconds.
const patience = time.Minute

// Options shapes a run.
type Options struct {
	// Seed fixes the schedule of faults and the crowd's dice. How the two interleave is up to the machine.
	Seed uint64
	// New faults begin for Duration, and after that until there have been MinFaults.
	Duration  time.Duration
	MinFaults int
	// Rate is the most purchases that the crowd sends in a second.
	Rate int
	// Only names the kinds of fault to use. Empty means all.
	Only     []string
	RabbitMQ bool
	// Binary is the seckill program. Empty means the one that is running.
	Binary string
	// Progress gets a line for each round of faults.
	Progress io.Writer
}

// run is the stack under test, and the record of what happens to it.
type run struct {
	Options
	*rig.Rig
	network            *faults.Proxy
	broker             *servers.RabbitMQ
	stock, orders, dtm *gorm.DB
	crowd              *crowd
	report             *Report
	wipes              wipes
}

// Run returns an error only if it could not carry out the run. A broken checker.Promise is in the report.
// After either, it keeps the stack's logs and data.
func Run(ctx context.Context, options Options) (*Report, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "seckill-chaos-")
	if err != nil {
		return nil, err
	}
	r := &run{Options: options, network: faults.New(), report: newReport(options.Seed), wipes: wipes{}}
	err = r.start(ctx, dir)
	if err == nil {
		err = r.torment(ctx)
	}
	if err == nil {
		err = r.judge(ctx)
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
	if o.Duration <= 0 {
		return errors.New("the duration must be above zero")
	}
	if o.Rate < minRate || o.Rate > maxRate {
		return fmt.Errorf("the rate must be from %d to %d purchases a second", minRate, maxRate)
	}
	_, err := o.kinds()
	return err
}

func (r *run) start(ctx context.Context, dir string) (err error) {
	settings := map[string]string{}
	if r.RabbitMQ {
		if r.broker, err = servers.StartRabbitMQ(ctx, servers.Options{Dir: filepath.Join(dir, "rabbitmq")}); err != nil {
			return err
		}
		settings["SECKILL_RABBITMQ_URL"] = r.broker.URL
	}
	r.Rig, err = rig.Start(ctx, rig.Options{
		Binary: r.Binary, Dir: dir, Settings: settings, Proxy: r.network.Front,
		Instances: map[rig.Role]int{rig.API: len(crowd{}.apis)}, Without: []rig.Role{rig.Console},
	})
	if err != nil {
		return err
	}
	for db, dsn := range map[**gorm.DB]string{&r.stock: r.StockDSN, &r.orders: r.OrderDSN, &r.dtm: r.DTMDSN} {
		if *db, err = sqldb.Open(dsn, nil); err != nil {
			return err
		}
	}
	r.crowd = newCrowd(r.Rig, r.Seed, r.Rate)
	return r.crowd.openSales(ctx)
}

// torment runs the schedule under the crowd. When it returns, everything is up and every client has had its answer.
func (r *run) torment(ctx context.Context) error {
	calls, giveUp := context.WithCancel(ctx)
	defer giveUp()
	open, closeDoors := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { r.crowd.run(calls, open) })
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
	if r.broker != nil {
		r.broker.Close()
	}
	for _, db := range []*gorm.DB{r.stock, r.orders, r.dtm} {
		if db != nil {
			sqldb.Close(db)
		}
	}
}
