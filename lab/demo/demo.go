// Package demo is a newcomer's first minute: a crowd buys a limited stock in each mode, on a
// throw-away stack of the real services, and the audit checks the result.
package demo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/lab/experiments"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

// How long each step of the rollback stays the last one on a terminal.
const readingPause = 300 * time.Millisecond

// ErrNotClean is the error of a demo that ran to its end and found damage.
var ErrNotClean = errors.New("the audit is not clean")

// Run sells units in each mode, to half as many buyers again.
func Run(ctx context.Context, units int, output io.Writer) error {
	out := screen.New(output)
	out.Show("%s sells a limited stock to a crowd, and never loses, doubles or oversells an order.\n\n%s\n", out.Paint(screen.Bold, "seckill"), out.Paint(screen.Cyan,
		"  buyers ──▶ API ──▶ Redis gate ──▶ settler ──▶ DTM ─┬─▶ stock service ──▶ stock database\n"+
			"                                                     └─▶ order service ──▶ order database"))
	out.Show("Starting MariaDB, Redis and the services in a temporary directory. Every commit is synced.")
	s, err := stage.Start(ctx, rig.Options{}, out)
	if err != nil {
		return err
	}
	defer s.Close()

	saga := rush(s, out, batch.Saga, units, "1 of 3: a sale settled by sagas",
		"Each batch of purchases is one saga: hold the stock, then create the orders.")
	tcc := rush(s, out, batch.TCC, units, "2 of 3: a sale settled by TCC",
		"Each batch is one TCC: freeze the stock and write unseen orders, then confirm both.")
	rollback := rollBack(s, out)
	if err := s.Err(); err != nil {
		return err
	}
	clean := report(s, out, saga, tcc, rollback)
	if err := cmp.Or(s.Err(), out.Err()); err != nil {
		return err
	}
	if !clean || s.Claims().Broken > 0 {
		return ErrNotClean
	}
	out.Show("\n%s The stack and its files go when this command ends. Next:\n", out.Paint(screen.Green, "The audit is clean."))
	out.Show("  seckill lab list    experiments that show what goes wrong without each protection")
	out.Show("  seckill serve       a stack that keeps its data, with the operators' console")
	return nil
}

func rollBack(s *stage.Stage, out *screen.Screen) sale {
	s.Mode = batch.Saga
	s.Act("3 of 3: one rollback, step by step")
	if s.Err() != nil {
		return sale{}
	}
	out.Show("%s", screen.Wrap(`Ann has bought the one unit that a buyer may have. T1 is a transaction for a second one.
		The stock service takes a unit and commits, the order service refuses, and DTM has the unit given back.`, 0))
	pause := func() bool { return !out.Terminal || loop.Sleep(s.Context(), readingPause) == nil }
	out.Pace(pause, func() { experiments.Rollback(s) })
	return sale{id: s.Sale(), orders: 1}
}
