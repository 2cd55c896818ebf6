package servers

import (
	"context"
	"fmt"
	"time"

	"seckill/internal/loop"
)

const (
	awaitTimeout = 2 * time.Minute
	awaitPoll    = 50 * time.Millisecond
)

// await polls until done returns true. Its error says what it was waiting for.
func await(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for !done() {
		if err := loop.Sleep(ctx, awaitPoll); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
	}
	return nil
}
