package stack

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"seckill/internal/loop"
	"seckill/stack/capacity"
	"seckill/stack/settings"
)

const (
	// The live heap is small and a rush turns it over many times a second, so collecting less often saves a
	// tenth of the CPU. A crowd's connections make it large, and the same percentage would then triple it.
	garbageBytes                  = 64 << 20
	leastGCPercent, mostGCPercent = 50, 250
	// With fewer open files than this, the pools and the calls between roles may not fit in their share.
	minFiles = 1024
)

// tuneCollector lets about garbageBytes build up between two collections until ctx ends, unless GOGC is set.
func tuneCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}, 0
	loop.Every(ctx, "tuning of the garbage collector", time.Second, nil, func(context.Context) error {
		metrics.Read(samples)
		if percent := gcPercent(samples[0].Value.Uint64() + samples[1].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
		return nil
	})
}

func gcPercent(liveBytes uint64) int {
	return int(min(max(100*garbageBytes/max(liveBytes, 1), leastGCPercent), mostGCPercent))
}

// planCapacity divides the process's open files, and says how many connections that leaves for the API.
func (s *stack) planCapacity() (err error) {
	if s.budget, err = capacity.NewBudget(s.MaxConnections); err != nil {
		return fmt.Errorf("read the limit on open files: %w", err)
	}
	if s.budget.Files < minFiles {
		slog.Warn("the limit on open files is too low for a rush; raise it with ulimit -n", "open_files", s.budget.Files, "least", minFiles)
	}
	if s.Runs(settings.API) && s.budget.API < s.MaxConnections {
		slog.Info("the limit on open files (ulimit -n) bounds the API's connections", "open_files", s.budget.Files, "connections", s.budget.API)
	}
	return nil
}
