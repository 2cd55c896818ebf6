package main

import (
	"context"
	"fmt"
	"os"

	"seckill/lab/demo"
)

// With more, the first orders could expire before the audit.
const maxDemoUnits = 500_000

type demoCommand struct {
	Units int `default:"20000" help:"Units in each of the two sales. Half as many buyers again come for them."`
}

func (c demoCommand) Run(ctx context.Context) error {
	if c.Units < 1 || c.Units > maxDemoUnits {
		return fmt.Errorf("--units must be from 1 to %d", maxDemoUnits)
	}
	return onThrowAwayStack(ctx, func(ctx context.Context) error { return demo.Run(ctx, c.Units, os.Stdout) })
}
