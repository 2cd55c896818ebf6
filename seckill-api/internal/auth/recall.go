package auth

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	maxRecalled = 50_000
	// A token whose key the provider has withdrawn can go on reading for this long.
	recallFor = 10 * time.Second
)

// verified is whom a token stood for when it was last checked.
type verified struct {
	buyer string
	until time.Time
}

// A token is known by its digest, so that memory holds no credential and does not grow with a token's length.
type recalled = otter.Cache[[sha256.Size]byte, verified]

func newRecalled() *recalled {
	return otter.Must(&otter.Options[[sha256.Size]byte, verified]{MaximumSize: maxRecalled})
}

// Recall is Identify for reads, which a buyer repeats with one token. Checking a signature can cost more
// than the read, so it does that only now and then. The buyer comes without claims.
func (b *Buyers) Recall(ctx context.Context, token string) (Buyer, error) {
	digest, now := sha256.Sum256([]byte(token)), time.Now()
	if known, found := b.recalled.GetIfPresent(digest); found && now.Before(known.until) {
		return Buyer{ID: known.buyer}, nil
	}
	buyer, err := b.Identify(ctx, token)
	if err != nil {
		return Buyer{}, err
	}
	b.recalled.Set(digest, verified{buyer.ID, now.Add(min(recallFor, buyer.expires.Sub(now)))})
	return Buyer{ID: buyer.ID}, nil
}
