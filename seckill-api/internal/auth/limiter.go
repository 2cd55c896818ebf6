package auth

import (
	"hash/maphash"
	"sync"
	"time"
)

// slots bounds the limiter's memory, at 1.5 MiB. A buyer needs a slot only until their burst has refilled.
const slots = 1 << 16

// Limiter gives each buyer a steady rate of requests, and a burst on top. A map of token buckets
// would grow with the crowd and allocate for each newcomer; this is one fixed table.
type Limiter struct {
	cost, allowance time.Duration
	start           time.Time
	seed            maphash.Seed
	table           [slots]slot
}

type slot struct {
	sync.Mutex
	buyer uint64
	// refilled is when the buyer will have their whole burst again, counted from start.
	refilled time.Duration
}

// NewLimiter allows each buyer perSecond requests a second. With 0, it allows everything.
func NewLimiter(perSecond float64, burst int) *Limiter {
	l := &Limiter{start: time.Now(), seed: maphash.MakeSeed()}
	if perSecond > 0 {
		l.cost = time.Duration(float64(time.Second) / perSecond)
		l.allowance = l.cost * time.Duration(max(burst, 1))
	}
	return l
}

// Allow counts one request, unless the buyer must wait.
func (l *Limiter) Allow(buyer string) bool {
	hash := maphash.String(l.seed, buyer)
	s := &l.table[hash%slots]
	s.Lock()
	defer s.Unlock()
	now := time.Since(l.start) // under the lock, or a request that waited for it would seem to come before the last one
	if s.refilled <= now {
		s.buyer, s.refilled = hash, now
	}
	if s.buyer != hash {
		return true // nobody is refused for another's requests
	}
	if s.refilled+l.cost-now > l.allowance {
		return false
	}
	s.refilled += l.cost
	return true
}
