package settle

import (
	"context"
	"errors"
	"log/slog"
	"regexp"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/gate"
)

// Ticket stands for a sealed batch on its way through a broker. The purchases stay in Redis,
// so no message, however old or wrong, can give a gid other members.
type Ticket struct {
	Shard gate.Shard `json:"shard"`
	GID   string     `json:"gid"`
	// Fresh saves asking DTM about a gid that it has not heard of. If it is wrong, DTM says so and the settler then asks.
	Fresh bool `json:"fresh"`
}

var validGID = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// Valid reports whether a settler could have written the ticket.
func (t Ticket) Valid() bool {
	return t.Shard >= 0 && t.Shard < gate.Shards && validGID.MatchString(t.GID)
}

var errTaken = errors.New("another settler is at work on the batch")

// SendThrough has the lanes publish their batches for Redeem, instead of settling them. Call it before Run.
func (s *Settler) SendThrough(publish func(context.Context, Ticket) error) {
	s.send = func(ctx context.Context, sealed gate.Sealed) error {
		if err := publish(ctx, Ticket{Shard: sealed.Shard, GID: sealed.GID, Fresh: sealed.Fresh}); err != nil {
			return err
		}
		// A lane that did not wait would seal each purchase as it arrives, and batches would never grow.
		return s.gate.AwaitFinish(ctx, sealed, stallTime)
	}
}

// Redeem returns once a ticket's batch needs no more settling, whoever has done it. It fails only if ctx ends.
func (s *Settler) Redeem(ctx context.Context, ticket Ticket) error {
	return loop.Retry(ctx, slog.With("gid", ticket.GID), func() error {
		sealed, err := s.gate.Stored(ctx, ticket.Shard, ticket.GID)
		if err != nil || sealed == nil {
			return err
		}
		if _, here := s.running.Load(ticket.GID); here {
			return errTaken
		}
		if !ticket.Fresh {
			if ours, err := s.gate.Claim(ctx, *sealed, s.name); err != nil || !ours {
				return errors.Join(err, errTaken)
			}
		}
		sealed.Fresh, ticket.Fresh = ticket.Fresh, false
		return s.Settle(ctx, *sealed)
	})
}
