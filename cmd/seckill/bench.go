package main

import (
	"context"
	"os"
	"time"

	"seckill/lab/bench"
)

type benchCommand struct {
	Sections []string      `arg:"" optional:"" default:"drop,orders,latency" help:"What to measure: all, or any of drop, orders, latency, gate, requests, watchers, events, coordinator, batches, sales, fair, life, large, tools, replica and rabbitmq."`
	Duration time.Duration `default:"15s" help:"The length of each load."`
	Scale    float64       `default:"1" help:"Multiplies the sizes of the large inputs: 0.1 stores 100,000 orders, not 1,000,000."`
	Chart    string        `type:"path" placeholder:"FILE" help:"Write the chart of the section batches to this SVG file."`
}

func (c benchCommand) Run(ctx context.Context) error {
	return bench.Run(ctx, c.Sections, bench.Options{Duration: c.Duration, Scale: c.Scale, Chart: c.Chart}, os.Stdout)
}
