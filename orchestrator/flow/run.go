package flow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"seckill/internal/loop"
	"seckill/orchestrator/dtmapi"
)

const firstPause, longestPause = 20 * time.Millisecond, time.Second

// Run carries a transaction to its outcome, waiting out any outage until ctx ends. After an error the
// transaction may still commit: run the same gid with the same plan again to learn how it ended.
func (c *Client) Run(ctx context.Context, gid string, plan Plan) (Outcome, error) {
	if err := plan.check(gid); err != nil {
		return Outcome{}, err
	}
	return untilOutcome(ctx, func() (Outcome, error) { return c.Advance(ctx, gid, plan) })
}

func untilOutcome(ctx context.Context, advance func() (Outcome, error)) (Outcome, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		outcome, err := advance()
		if err == nil || errors.Is(err, ErrForceStopped) || errors.Is(err, ErrInvalid) || errors.Is(err, dtmapi.ErrMisconfigured) {
			return outcome, err
		}
		if ended := loop.Sleep(ctx, pause); ended != nil {
			return Outcome{}, fmt.Errorf("%w: %w", ended, err)
		}
	}
}

// Start runs a gid that is certain to be new, which saves Advance's first question to DTM.
// It returns nil only after a commit. After an error nothing is known, and Advance finds out.
func (c *Client) Start(ctx context.Context, gid string, plan Plan) error {
	if err := plan.check(gid); err != nil {
		return err
	}
	return patterns[plan.pattern].start(ctx, c, gid, plan)
}

// Known reports whether DTM has a record of the gid.
func (c *Client) Known(ctx context.Context, gid string) (bool, error) {
	stored, err := c.dtm.Find(ctx, gid)
	return stored.Status != dtmapi.Unknown, err
}

// Advance is one round of Run: it moves a transaction on from wherever it stands, and starts it if
// DTM does not know it. While there is no outcome, the error is an *UnfinishedError, an *UndoError,
// ErrForceStopped or an outage. Any number of callers may advance a gid, if all have the same plan.
func (c *Client) Advance(ctx context.Context, gid string, plan Plan, amendments ...Amendment) (Outcome, error) {
	// Secrets are not stored, and the one that signed a stored URL may have been rotated since.
	amendments = append([]Amendment{plan.lendSecrets}, amendments...)
	stored, err := c.read(ctx, gid, amendments)
	if err == nil && stored.Status == dtmapi.Unknown {
		startErr := c.Start(ctx, gid, plan)
		if startErr == nil {
			return Outcome{Result: Committed}, nil
		}
		if stored, err = c.read(ctx, gid, amendments); err == nil && stored.Status == dtmapi.Unknown {
			err = startErr
		}
	}
	if err != nil {
		return Outcome{}, err
	}
	return c.advance(ctx, stored, amendments)
}

func (c *Client) advance(ctx context.Context, stored record, amendments []Amendment) (_ Outcome, err error) {
	if stored.Status == dtmapi.Prepared {
		decideErr := stored.pattern.decide(ctx, c, stored)
		if stored, err = c.read(ctx, stored.GID, amendments); err != nil || stored.Status == dtmapi.Prepared {
			return Outcome{}, errors.Join(err, decideErr, &UnfinishedError{Status: dtmapi.Prepared})
		}
	}
	if stored.ForceStopped() {
		return Outcome{}, ErrForceStopped
	}
	// An unmodified DTM doubles its wait after each error, without a cap, and would sleep long after an outage.
	if next := stored.NextCronTime; !stored.Finished() && next != nil && time.Until(*next) > (retrySeconds+1)*time.Second {
		if err := c.dtm.RetryNow(ctx, stored.GID); err != nil {
			return Outcome{}, err
		}
	}
	return c.conclude(ctx, stored)
}

func (p Plan) lendSecrets(stored *Step) {
	for _, step := range p.steps {
		if step.Name == stored.Name {
			stored.Secret = step.Secret
		}
	}
}
