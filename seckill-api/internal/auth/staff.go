package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"seckill/internal/group"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

// staffPrefix tells a member's token from the others, which need no database to be checked.
const staffPrefix = "staff_"

var errNoMember = problem.New(problem.Unauthorized, "this token belongs to no member of staff; it may have been revoked")

// NewStaffToken returns a token for a member of staff, and the hash of it that is stored.
func NewStaffToken() (token, hash string) {
	token = staffPrefix + rand.Text()
	return token, hashOf(token)
}

// IsStaffToken reports whether token has the form of a member's.
func IsStaffToken(token string) bool { return strings.HasPrefix(token, staffPrefix) }

func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Staff verifies the tokens of staff. It remembers none, so a revoked one ends at once on every instance.
// Lookups share one call at a time, so a flood of false tokens takes one database connection.
type Staff struct {
	lookups *group.Queue[string, orderapi.Member]
}

// NewStaff returns a verifier that asks the order service.
func NewStaff(orders rpc.Client) Staff {
	return Staff{group.New(group.Config[string, orderapi.Member]{
		MaxSize: 500, MaxWaiting: 5000, Timeout: rpc.Timeout,
		IsOutage: func(error) bool { return true },
		Run: func(ctx context.Context, lookups []*group.Member[string, orderapi.Member]) error {
			hashes := make([]string, len(lookups))
			for i, lookup := range lookups {
				hashes[i] = lookup.In
			}
			members, err := orderapi.FindMembers.Call(ctx, orders, hashes)
			if err != nil {
				return err
			}
			for _, lookup := range lookups {
				if lookup.Out = members[lookup.In]; lookup.Out.Name == "" {
					lookup.Err = errNoMember
				}
			}
			return nil
		},
	})}
}

// Identify returns the member whom token stands for.
func (s Staff) Identify(ctx context.Context, token string) (orderapi.Member, error) {
	return s.lookups.Do(ctx, hashOf(token))
}
