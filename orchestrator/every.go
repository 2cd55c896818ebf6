package orchestrator

import (
	"context"
	"log/slog"
	"time"
)

// every runs job at each interval until ctx ends. It logs only the first of a run of errors.
func every(ctx context.Context, interval time.Duration, name string, job func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := job(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("the orchestrator cannot "+name, "error", err)
		}
		failing = err != nil
	}
}
