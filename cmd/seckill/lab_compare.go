package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"seckill/internal/jsonx"
	"seckill/lab/compare"
)

type labCompareCommand struct {
	Duration time.Duration `default:"5s" help:"How long to time each pattern on each workload. The whole run takes about twenty times that, and 40 seconds more."`
	JSON     bool          `name:"json" xor:"format" help:"Print the results as JSON."`
	Markdown bool          `xor:"format" help:"Print the table as Markdown."`
	Chart    string        `placeholder:"FILE" help:"Also draw an SVG chart into this file."`
}

func (c *labCompareCommand) Run(ctx context.Context) error { return onThrowAwayStack(ctx, c.run) }

func (c *labCompareCommand) run(ctx context.Context) error {
	results, err := compare.Run(ctx, compare.Options{Duration: c.Duration, Progress: os.Stderr})
	switch {
	case err != nil:
	case c.JSON:
		_, err = fmt.Printf("%s\n", jsonx.Marshal(results))
	case c.Markdown:
		err = compare.WriteMarkdown(os.Stdout, results)
	default:
		err = compare.WriteTable(os.Stdout, results)
	}
	if err != nil || c.Chart == "" {
		return err
	}
	var svg bytes.Buffer
	if err := compare.WriteChart(&svg, results); err != nil {
		return err
	}
	return os.WriteFile(c.Chart, svg.Bytes(), 0o644) //nolint:gosec // a picture to publish
}

// labCompareCallerCommand is the process that `lab compare` starts in order to kill it.
type labCompareCallerCommand struct {
	Banks string `env:"SECKILL_COMPARE_BANKS" required:""`
}

func (c *labCompareCallerCommand) Run(ctx context.Context) error {
	return compare.SendTransfers(ctx, c.Banks)
}
