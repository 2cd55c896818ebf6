package main

import (
	"context"
	"os"

	"seckill/stack"
	"seckill/stack/settings"
)

type serveCommand struct{ settings.Settings }

func (c *serveCommand) Run(ctx context.Context) error { return stack.Serve(ctx, c.Settings, os.Stdout) }
