// Package barrier is a service's side of a global transaction. Package flow is the caller's side.
//
// A coordinator's calls arrive twice, late and out of order. The barrier makes that harmless: it
// records each call in a table of the service's own database, in the same local transaction as the
// work. So a repeat does nothing, an undo with no work before it does nothing, and work that
// arrives after its undo is refused.
//
// A service says what it does and how it takes that back, as a [Branch], and serves it with [Handler].
// With XA and AT it writes no undo: see [Guard.EnableGlobal]. The database is MariaDB or MySQL.
package barrier

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/sqldb"
)

//go:embed migrations
var migrations embed.FS

// The patterns that a Call can belong to.
const (
	Saga    = barrierapi.Saga
	TCC     = barrierapi.TCC
	XA      = barrierapi.XA
	AT      = barrierapi.AT
	Message = barrierapi.Message
)

// ErrIrreversible is for an Undo to return when the work can no longer be taken back. If the
// caller's plan has this step as its point of no return, the transaction then counts as committed.
var ErrIrreversible = errors.New("the work can no longer be taken back")

// Refuse returns the error with which a branch says no, for good. The caller gets the reason.
// Any other error is a passing failure.
func Refuse(reason string) error { return barrierapi.Refusal{"": reason} }

// RefuseItems is Refuse for a payload of many items. It gives a reason for each item at fault, by its id.
func RefuseItems(reasons map[string]string) error { return barrierapi.Refusal(reasons) }

// Delivery says which call of which global transaction has arrived.
type Delivery struct {
	GID      string
	Pattern  barrierapi.Pattern
	BranchID string
	Op       barrierapi.Op
	// Fence is set on an undo that the caller sends itself, after DTM has given the transaction up.
	Fence bool
}

// Call is a delivery with its payload.
type Call[T any] struct {
	Delivery
	Payload T
}

// Work is business logic. It must use tx, which also holds the barrier's row, and may be run again after a deadlock.
type Work[T any] func(tx *gorm.DB, call Call[T]) error

// Branch is one service's part in a global transaction whose payload is a T.
type Branch[T any] struct {
	// Do is a saga's action, a TCC's try, the receipt of a message, and all that XA and AT need.
	// It may return Refuse, and what it has written is then dropped.
	Do Work[T]
	// Confirm is a TCC's confirm. It is nil if Do leaves nothing to confirm.
	Confirm Work[T]
	// Undo is a saga's compensation and a TCC's cancel. It runs only if Do has committed its work.
	Undo Work[T]
}

// Guard is the barrier of one database.
type Guard struct {
	db      *gorm.DB
	secrets []string
	global  *global // nil until EnableGlobal
}

// New creates the barrier's tables in db if need be. A call must bear its gid's signature by one of
// the secrets: the current one and, during a rotation, the previous one.
func New(ctx context.Context, db *gorm.DB, secrets ...string) (*Guard, error) {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" })
	if len(secrets) == 0 {
		return nil, errors.New("barrier: a secret is needed, or anyone could call the branches")
	}
	if err := sqldb.Migrate(ctx, db, migrations, "barrier_migrations"); err != nil {
		return nil, fmt.Errorf("barrier: %w", err)
	}
	return &Guard{db: db, secrets: secrets}, nil
}

// Runner delivers a call to a branch. A refusal comes back as a barrierapi.Refusal.
type Runner[T any] func(context.Context, Call[T]) (barrierapi.Reply, error)

// Behind returns the runner that delivers each call to the branch at most once in effect.
func (b Branch[T]) Behind(guard *Guard) Runner[T] {
	return func(ctx context.Context, call Call[T]) (barrierapi.Reply, error) {
		bind := func(work Work[T]) localWork {
			if work == nil {
				return nil
			}
			return func(tx *gorm.DB) error { return work(tx, call) }
		}
		pattern, known := patterns[call.Pattern]
		if !known {
			return barrierapi.Reply{}, fmt.Errorf("%w: there is no pattern %q", errBadCall, call.Pattern)
		}
		return pattern.deliver(ctx, guard, call.Delivery, boundBranch{do: bind(b.Do), confirm: bind(b.Confirm), undo: bind(b.Undo)})
	}
}
