// Package bench times every feature through each interface, on throw-away stacks of the real
// services with every commit synced. It audits what it sells, and counts refusals apart from orders.
package bench

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"seckill/stack/rig"
)

// Options shapes a run.
type Options struct {
	// Duration is the length of each load.
	Duration time.Duration
	// Scale multiplies the sizes of the large inputs, for a quicker run.
	Scale float64
	// Chart is where the section "batches" writes its SVG, if anywhere.
	Chart string
	// Rig is what every stack starts from.
	Rig rig.Options
}

type section struct {
	name, title string
	run         func(*bench, context.Context) error
}

var sections = []section{
	{"drop", "A whole drop: watchers, losers, winners who wait, and every order paid", (*bench).drop},
	{"orders", "Orders on one hot sale, from the request to both databases", (*bench).orders},
	{"latency", "Latency", (*bench).latency},
	{"gate", "The gate alone", (*bench).gate},
	{"requests", "Reads, payments, refunds and cancels, at full load", (*bench).requests},
	{"watchers", "The hot sale beside a crowd that polls once a second", (*bench).watched},
	{"events", "Events, after the rush", (*bench).events},
	{"coordinator", "Plain two-step transactions from DTM's own client", (*bench).coordinator},
	{"batches", "Batch sizes", (*bench).batches},
	{"sales", "Many sales at once", (*bench).manySales},
	{"fair", "Variants and a draw", (*bench).fair},
	{"life", "The life of an order", (*bench).life},
	{"large", "A small sale and a large one", (*bench).large},
	{"tools", "Start-up, command line and console", (*bench).tools},
	{"replica", "Redis with a replica and Sentinels", (*bench).replica},
	{"rabbitmq", "RabbitMQ as the transport", (*bench).rabbitMQ},
}

// bench is one run.
type bench struct {
	Options
	out    io.Writer
	tokens []string
	// peak is the hot sale's orders per second, which other sections compare with.
	peak float64
}

// Run runs the named sections. "all" names every one.
func Run(ctx context.Context, names []string, options Options, out io.Writer) error {
	var known []string
	for _, s := range sections {
		known = append(known, s.name)
	}
	for _, name := range names {
		if name != "all" && !slices.Contains(known, name) {
			return fmt.Errorf("there is no benchmark %q: choose from all, %s", name, strings.Join(known, ", "))
		}
	}
	b := &bench{Options: options, out: out}
	b.print("%d cores, shared with the load and the servers. Each load lasts %s.\n", runtime.NumCPU(), options.Duration)
	for _, s := range sections {
		if slices.Contains(names, s.name) || slices.Contains(names, "all") {
			b.print("\n%s\n", s.title)
			if err := s.run(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (b *bench) print(format string, args ...any) { _, _ = fmt.Fprintf(b.out, format, args...) }

func (b *bench) row(label, format string, args ...any) {
	b.print("  %-44s %s\n", label, fmt.Sprintf(format, args...))
}

func (b *bench) scaled(size int) int { return max(int(float64(size)*b.Scale), 10) }

func whole[N int | int64 | float64](n N) string { return humanize.Comma(int64(n)) }

func short(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func timeOf(work func() error) (time.Duration, error) {
	began := time.Now()
	err := work()
	return time.Since(began), err
}
