// Package recent answers a crowd's reads from memory. A few readers still each get a fresh answer: a key may be
// loaded a number of times in a burst, and only when those loads are used up do readers share the latest one.
package recent

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// Life is how long an answer is shared. Units that come back must be on show within a second.
	Life = 250 * time.Millisecond
	// Besides once in each Life, a key may be loaded this often, with a burst on top.
	loadsPerSecond, burst = 2, 30
	// This much of the burst is kept for readers who may have just bought something, and expect to see that.
	keptForBuyers = 20
)

// Version counts the writes of this process that an answer may lack.
type Version struct {
	// Edits are an operator's. They are few, so each is followed by a load.
	Edits uint64
	// Purchases are followed by a load as far as the burst allows.
	Purchases uint64
}

// Answers remembers the latest answer for each key. MaxKeys is required.
type Answers[Value any] struct {
	// MaxKeys bounds the memory, since anyone can ask for any key.
	MaxKeys int

	mutex sync.RWMutex
	byKey map[string]*answer[Value]
}

type answer[Value any] struct {
	// The mutex is held during a load, so that readers who come meanwhile wait for it.
	sync.Mutex
	loads    *rate.Limiter
	value    Value
	err      error
	version  Version
	loadedAt time.Time
}

// Get returns a recent answer, or loads one. An error is shared too, so that an outage is not asked about by everyone.
func (a *Answers[Value]) Get(key string, version Version, load func() (Value, error)) (Value, error) {
	latest, asked := a.find(key), time.Now()
	latest.Lock()
	defer latest.Unlock()
	if latest.isDue(version, asked) {
		latest.value, latest.err = load()
		latest.version, latest.loadedAt = version, time.Now()
	}
	return latest.value, latest.err
}

// Last returns the latest answer however old it is, and loads one only if there is none.
func (a *Answers[Value]) Last(key string, version Version, load func() (Value, error)) (Value, error) {
	latest := a.find(key)
	latest.Lock()
	value, known := latest.value, latest.err == nil && !latest.loadedAt.IsZero()
	latest.Unlock()
	if known {
		return value, nil
	}
	return a.Get(key, version, load)
}

func (a *answer[Value]) isDue(version Version, asked time.Time) bool {
	switch {
	case asked.Sub(a.loadedAt) >= Life, version.Edits > a.version.Edits:
		return true
	case a.err != nil && asked.Before(a.loadedAt): // those who have waited for a load that failed do not each wait for another
		return false
	case version.Purchases > a.version.Purchases:
		return a.loads.Allow()
	}
	return a.loads.Tokens() >= keptForBuyers+1 && a.loads.Allow()
}

func (a *Answers[Value]) find(key string) *answer[Value] {
	a.mutex.RLock()
	found := a.byKey[key]
	a.mutex.RUnlock()
	if found != nil {
		return found
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.byKey[key] == nil {
		if len(a.byKey) >= a.MaxKeys || a.byKey == nil {
			a.byKey = map[string]*answer[Value]{}
		}
		a.byKey[key] = &answer[Value]{loads: rate.NewLimiter(loadsPerSecond, burst)}
	}
	return a.byKey[key]
}
