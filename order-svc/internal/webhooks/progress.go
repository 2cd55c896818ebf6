package webhooks

import (
	"slices"
	"time"

	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// progress says what has been delivered: every event before Next, other than those that are held back.
type progress struct {
	Next events.Place `json:"next"`
	Held []heldEvent  `json:"held"`
}

// heldEvent has been read from the log and not yet accepted by the endpoint.
type heldEvent struct {
	Place    events.Place `json:"place"`
	Subject  string       `json:"of"`
	At       time.Time    `json:"at"`
	Failures int          `json:"failures"`
	// retryAt is not stored, so a process that takes over tries everything at once.
	retryAt time.Time
	done    bool
}

// due returns the places of the held events that can be sent now, and the subjects that are waiting out a backoff.
func (p *progress) due() (places []events.Place, waiting map[string]bool) {
	waiting, now := map[string]bool{}, time.Now()
	for _, held := range p.Held {
		if waiting[held.Subject] = waiting[held.Subject] || held.retryAt.After(now); !waiting[held.Subject] {
			places = append(places, held.Place)
		}
	}
	return places, waiting
}

func (p *progress) isDue() bool {
	places, _ := p.due()
	return len(places) > 0
}

func (p *progress) canReadOn(head events.Head) bool {
	return len(p.Held) < pageSize && p.Next.Position <= head.LastPosition
}

// parcel is an event on its way, with the place where its fate is noted.
type parcel struct {
	event orderapi.Event
	held  *heldEvent
}

// chains sorts events by subject. Chains that have failed least come first, so that events
// which the endpoint always refuses cannot keep the others from being tried.
func (p *progress) chains(hook webhook, stored []events.Stored, rendered []orderapi.Event) (chains [][]parcel) {
	heldAt, chainOf := make(map[events.Place]*heldEvent, len(p.Held)), make(map[string]int, len(stored))
	for i := range p.Held {
		heldAt[p.Held[i].Place] = &p.Held[i]
	}
	types := hook.filter().Types
	for i, event := range stored {
		held := heldAt[event.Place]
		if held.done = rendered[i].Data == nil || !slices.Contains(types, event.Type); held.done {
			continue
		}
		at, found := chainOf[event.Subject]
		if !found {
			at, chains = len(chains), append(chains, nil)
			chainOf[event.Subject] = at
		}
		chains[at] = append(chains[at], parcel{rendered[i], held})
	}
	slices.SortStableFunc(chains, func(a, b []parcel) int { return a[0].held.Failures - b[0].held.Failures })
	return chains
}
