// Package stage is a throw-away stack of the real services that tells what happens in it: the calls
// between roles as a timeline, and the rows of both databases. The experiments and the demo play on it.
//
// So that a story can be written as a plain list of steps, no method returns an error. The first
// failure ends the stage's context, every later step returns at once, and Err says what went wrong.
package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/lab/screen"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/redisconn"
	"seckill/stack/rig"
)

const (
	// patience bounds each wait. It is far above what a step takes, also on a busy machine.
	patience = time.Minute
	poll     = 20 * time.Millisecond
)

// Stage is a running stack, and the act that is being played on it.
type Stage struct {
	Rig *rig.Rig
	// Mode is that of the next sale.
	Mode batch.Mode
	// The databases and Redis, behind the services' backs.
	StockDB, OrderDB, DTMDB *gorm.DB
	Redis                   redis.UniversalClient

	ctx      context.Context
	fail     context.CancelCauseFunc
	screen   *screen.Screen
	network  *faults.Proxy
	standIn  standIn
	flows    *flow.Client
	cleanups []func()
	sales    int
	claims   Claims

	mu  sync.Mutex
	act act
}

// act is what the stage knows about the present sale.
type act struct {
	sale       string
	began      time.Time // zero while the timeline is off
	gids       []string
	rules      []*rule
	barriers   bool
	deliveries []faults.Delivery
}

// Start returns once every role answers. The stage sets options.Proxy itself.
func Start(ctx context.Context, options rig.Options, out *screen.Screen) (_ *Stage, err error) {
	s := &Stage{Mode: batch.Saga, screen: out, network: faults.New()}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	s.network.SetRule(s.onCall)
	s.network.Observe(s.onDelivery)
	s.Defer(s.network.Close)
	options.Proxy = func(role rig.Role, url string) string {
		if role == rig.Stock {
			url = s.frontStock(url)
		}
		return s.network.Front(role, url)
	}
	if s.Rig, err = rig.Start(ctx, options); err == nil {
		s.Defer(s.Rig.Close)
		s.flows = s.newFlows()
		err = s.connect()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stage) connect() error {
	db, err := fixture.Connect(s.Rig)
	if err != nil {
		return err
	}
	s.Defer(db.Close)
	s.StockDB, s.OrderDB, s.DTMDB = db.Stock.WithContext(s.ctx), db.Orders.WithContext(s.ctx), db.DTM.WithContext(s.ctx)
	if s.Redis, err = redisconn.Open(s.Rig.RedisURL); err == nil {
		s.Defer(func() { _ = s.Redis.Close() })
	}
	return err
}

// Close ends every process of the stage, and removes its files.
func (s *Stage) Close() {
	s.fail(errors.New("the stage is closed"))
	s.Quiet()
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// Defer has Close call cleanup.
func (s *Stage) Defer(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Context ends with the first failure.
func (s *Stage) Context() context.Context { return s.ctx }

// Err returns the first failure.
func (s *Stage) Err() error { return context.Cause(s.ctx) }

// Check records err, if it is one, and reports whether the story goes on.
func (s *Stage) Check(err error) bool {
	if err != nil {
		s.fail(err)
	}
	return s.ctx.Err() == nil
}

// Until waits for a condition. What names it, in case it never comes true.
func (s *Stage) Until(what string, condition func() bool) {
	err := loop.Await(s.ctx, what, poll, patience, func() bool { return s.ctx.Err() != nil || condition() })
	if err != nil {
		logs := "" // their files go with the stage
		for _, process := range s.Rig.Processes() {
			logs += "\n" + process.LogTail()
		}
		s.fail(fmt.Errorf("%w%s", err, logs))
	}
}

// Kill is kill -9 of the process that runs role.
func (s *Stage) Kill(role rig.Role) {
	process := s.Rig.Process(role)
	if len(process.Roles) > 1 {
		s.Note("kill -9 of the process that runs the API, DTM and both services.")
	} else {
		s.Note("kill -9 of the %s process.", role)
	}
	process.Kill()
}

// Restart starts the process that runs role again, and waits until it answers.
func (s *Stage) Restart(role rig.Role) {
	s.Note("The process is started again.")
	s.Check(s.Rig.Process(role).Start(s.ctx))
}
