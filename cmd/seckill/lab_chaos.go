package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"seckill/lab/chaos"
)

type chaosCommand struct {
	Seed     *uint64       `placeholder:"N" help:"Fixes the schedule of faults; by default a random one."`
	Duration time.Duration `default:"3m" help:"How long to cause faults. The checks then take about half a minute."`
	Rate     int           `default:"4000" help:"Most purchases that the crowd sends in a second."`
	Only     []string      `placeholder:"FAULT" help:"Use only these faults, such as kill-redis,wipe-redis. An unknown name lists them all."`
	RabbitMQ bool          `name:"rabbitmq" help:"Send batches through a private RabbitMQ, and break that too."`
}

func (c *chaosCommand) Run(ctx context.Context) error {
	if c.Seed == nil {
		c.Seed = new(rand.Uint64N(1_000_000))
	}
	fmt.Printf("Seed %d. Breaking a throw-away stack for %s.\n", *c.Seed, c.Duration)
	report, err := chaos.Run(ctx, chaos.Options{
		Seed: *c.Seed, Duration: c.Duration, Rate: c.Rate, Only: c.Only, RabbitMQ: c.RabbitMQ, Progress: os.Stdout,
	})
	if err != nil {
		return err
	}
	report.Print(os.Stdout)
	if report.Broken() > 0 {
		return exitCode(1)
	}
	return nil
}
