package compare

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"seckill/internal/loop"
	"seckill/lab/bank"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/statefile"
)

const (
	opening = 1_000_000_000_000
	// patience bounds each wait. It is far above what recovery takes, also on a busy machine.
	patience, poll = 2 * time.Minute, 20 * time.Millisecond
)

// system is the running stack. The banks' databases are on one server and the coordinator's on another,
// so that each server's count of commits belongs to one party.
type system struct {
	rig         *rig.Rig
	coordinator *process.Process
	banks       *bank.Local
	// bankServer can read both banks' databases in one snapshot.
	bankServer, coordinatorServer *sql.DB
	cleanups                      []func()
}

func start(ctx context.Context, options rig.Options) (_ *system, err error) {
	s := &system{}
	options.Apart, options.Without = true, []rig.Role{rig.API, rig.Stock, rig.Order, rig.Console}
	if s.rig, err = rig.Start(ctx, options); err != nil {
		return nil, err
	}
	s.coordinator, s.cleanups = s.rig.Process(rig.Orchestrator).Process, []func(){s.rig.Close}
	if err := s.startBanks(ctx, options.Small); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *system) startBanks(ctx context.Context, small bool) error {
	server, err := servers.StartMySQL(ctx, servers.Options{Dir: filepath.Join(s.rig.Dir, "banks"), Small: small})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, server.Kill)
	for db, dsn := range map[**sql.DB]string{&s.bankServer: string(server.Admin), &s.coordinatorServer: s.rig.DTMDSN} {
		if *db, err = sql.Open("mysql", dsn); err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, func() { _ = (*db).Close() })
	}
	config := bank.Config{DTM: s.rig.DTM, Secret: statefile.NewSecret()}
	for _, side := range []bank.Side{bank.East, bank.West} {
		if config.DSNs[side], err = server.Admin.CreateDatabase(ctx, side.String(), statefile.NewSecret()); err != nil {
			return err
		}
	}
	if s.banks, err = bank.StartLocal(ctx, config, 1+callers, opening, func(_ bank.Side, url string) string { return url }); err == nil {
		s.cleanups = append(s.cleanups, s.banks.Close)
	}
	return err
}

func (s *system) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// await waits for a condition. What names it, in case it never comes true.
func await(ctx context.Context, what string, condition func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return loop.Until(ctx, poll, patience, func() error {
		if met, err := condition(ctx); !met || err != nil {
			return errors.Join(fmt.Errorf("waited in vain for %s", what), err)
		}
		return nil
	})
}

// awaitProgress waits until each pattern has credited more money, so that a kill finds them all at work.
func (s *system) awaitProgress(ctx context.Context, results []*Result) error {
	west, before := s.banks.Pair[bank.West], make([]bank.Sums, len(results))
	for i, result := range results {
		var err error
		if before[i], err = west.Sums(ctx, result.accounts(callers)); err != nil {
			return err
		}
	}
	for i, result := range results {
		err := await(ctx, "a transfer of "+result.name(), func(ctx context.Context) (bool, error) {
			now, err := west.Sums(ctx, result.accounts(callers))
			return now.Balance > before[i].Balance, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
