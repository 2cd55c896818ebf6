package settle

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"time"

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

var validGID = regexp.MustCompile(`^[a-z0-9.-]{1,128}$`)

// Valid reports whether a settler could have written the ticket.
func (t Ticket) Valid() bool {
	return t.Shard >= 0 && t.Shard < gate.Shards && validGID.MatchString(t.GID)
}

// Through is the Carrier that publishes a ticket, for Redeem in any process.
func (s *Settler) Through(publish func(context.Context, Ticket) error) Carrier {
	return func(ctx context.Context, b gate.Batch) (func(time.Duration), error) {
		watch := s.queue.Watch(b.Shard)
		done := func(patience time.Duration) { watch.WaitForBatch(ctx, b.GID, patience) }
		return done, publish(ctx, Ticket{Shard: b.Shard, GID: b.GID, Fresh: b.Fresh})
	}
}

// Redeem returns once a ticket's batch needs no more settling, whoever has done it. It fails only if ctx ends.
func (s *Settler) Redeem(ctx context.Context, ticket Ticket) error {
	return loop.Retry(ctx, slog.With("gid", ticket.GID), func() error {
		b, err := s.queue.Batch(ctx, ticket.Shard, ticket.GID)
		if errors.Is(err, gate.ErrGone) || b.State == gate.Parked {
			return nil
		}
		if _, here := s.running.Load(ticket.GID); here {
			return gate.ErrTaken
		}
		if err == nil && !ticket.Fresh {
			_, err = s.queue.Claim(ctx, b.Shard, b.GID, s.name, gate.Lease)
		}
		if err != nil {
			return err
		}
		b.Fresh, ticket.Fresh = ticket.Fresh, false
		return s.Settle(ctx, b)
	})
}
