package stack

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"seckill/stack/capacity"
	"seckill/stack/settings"
)

const (
	// The live heap is small and a rush turns it over many times a second. Collecting less often
	// saves a tenth of the CPU for some 40 MB.
	gcPercent = 250
	// With fewer open files than this, the pools and the calls between roles may not fit in their share.
	minFiles = 1024
)

func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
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
