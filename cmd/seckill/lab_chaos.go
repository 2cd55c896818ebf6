package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"seckill/lab/chaos"
)

const defaultChaosDuration = 3 * time.Minute

type chaosCommand struct {
	Seed        *uint64       `placeholder:"N" help:"Fixes the schedule of faults; by default a random one."`
	Duration    time.Duration `help:"Cause faults for at least this long: 3m, unless --faults or --purchases is given. The checks then take about half a minute."`
	Faults      int           `placeholder:"N" help:"Go on until there have been this many faults."`
	Purchases   int           `placeholder:"N" help:"Go on until this many purchases have been admitted."`
	Rate        int           `default:"4000" help:"Most purchases that the crowd sends in a second."`
	Only        []string      `placeholder:"FAULT" help:"Use only these faults, such as kill-redis,wipe-redis."`
	Skip        []string      `placeholder:"FAULT" help:"Leave out these faults."`
	LeanWebhook bool          `help:"Leave order.created out of the webhook. That spares a long run an HTTP call for each order."`
	List        bool          `help:"Print the names of the faults, and run nothing."`
	RabbitMQ    bool          `name:"rabbitmq" help:"Send batches through a private RabbitMQ, and break that too."`
}

func (c *chaosCommand) Run(ctx context.Context) error {
	if c.Seed == nil {
		c.Seed = new(rand.Uint64N(1_000_000))
	}
	if c.Duration == 0 && c.Faults == 0 && c.Purchases == 0 {
		c.Duration = defaultChaosDuration
	}
	options := chaos.Options{
		Seed: *c.Seed, Duration: c.Duration, MinFaults: c.Faults, MinPurchases: c.Purchases, Rate: c.Rate,
		Only: c.Only, Skip: c.Skip, RabbitMQ: c.RabbitMQ, LeanWebhook: c.LeanWebhook, Progress: os.Stdout,
	}
	if c.List {
		names, err := options.Faults()
		if err == nil {
			fmt.Println(strings.Join(names, "\n"))
		}
		return err
	}
	report, err := chaos.Run(ctx, options)
	if err != nil {
		return err
	}
	report.Print(os.Stdout)
	if report.Broken() > 0 {
		return exitCode(1)
	}
	return nil
}
