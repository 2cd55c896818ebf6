package loop

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Until calls check after each pause until it returns nil. Once patience has run out or ctx has ended, it returns check's last error.
func Until(ctx context.Context, pause, patience time.Duration, check func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if ended := Sleep(ctx, pause); ended != nil {
			return errors.Join(err, ended)
		}
	}
}

// Await is Until for a condition. Its error says what it was waiting for.
func Await(ctx context.Context, what string, pause, patience time.Duration, met func() bool) error {
	return Until(ctx, pause, patience, func() error {
		if met() {
			return nil
		}
		return fmt.Errorf("waited in vain for %s", what)
	})
}
