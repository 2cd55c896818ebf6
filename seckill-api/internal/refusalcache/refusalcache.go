// Package refusalcache remembers for a moment why a sale refuses, so that a crowd need not ask again and again.
package refusalcache

import (
	"strings"
	"sync"
	"time"
)

// Anyone can make up sale ids. Forgetting everything at this size costs no more than one question for each sale.
const maxSales = 10_000

// Refusals holds one refusal for each sale, for Life. Its zero value is ready once Life is set.
type Refusals struct {
	Life time.Duration

	mu     sync.RWMutex
	bySale map[string]refusal
}

type refusal struct {
	why   error
	until time.Time
}

// Of returns the sale's refusal, or nil.
func (r *Refusals) Of(sale string) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if found, ok := r.bySale[sale]; ok && time.Now().Before(found.until) {
		return found.why
	}
	return nil
}

// Remember keeps a sale's refusal.
func (r *Refusals) Remember(sale string, why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySale == nil || len(r.bySale) == maxSales {
		r.bySale = map[string]refusal{}
	}
	r.bySale[strings.Clone(sale)] = refusal{why: why, until: time.Now().Add(r.Life)} // the id may be part of a long URL
}

// Forget drops a sale's refusal.
func (r *Refusals) Forget(sale string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.bySale, sale)
}
