package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
)

const (
	maxFaultsAtOnce = 5
	// A long fault outlasts the timeouts of calls, locks, leases and TCCs.
	shortFault, longFault = 2500 * time.Millisecond, 12 * time.Second
	minFault              = 300 * time.Millisecond
	maxCalm               = time.Second
	// A race needs refusals, and the purchases to be refused wait behind the backlog that it causes.
	minRace = 5 * time.Second
)

// fault is one use of a kind.
type fault struct {
	kind
	lasts time.Duration
	pick  int
}

// round is faults that begin together, and the calm before them.
type round struct {
	calm   time.Duration
	faults []fault
}

func (r round) String() string {
	var names []string
	for _, f := range r.faults {
		names = append(names, fmt.Sprintf("%s %.1fs", f.name, f.lasts.Seconds()))
	}
	return strings.Join(names, " + ")
}

// schedule deals rounds from a shuffled deck, so that every kind comes up before any comes up again.
type schedule struct {
	dice        *rand.Rand
	kinds, deck []kind
}

func newSchedule(seed uint64, kinds []kind) *schedule {
	return &schedule{dice: rand.New(rand.NewPCG(seed, 0)), kinds: kinds}
}

func (s *schedule) next() round {
	if len(s.deck) == 0 {
		s.deck = slices.Clone(s.kinds)
		s.dice.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	next := round{calm: time.Duration(s.dice.Int64N(int64(maxCalm)))}
	var taken []string
	for range 2 + s.dice.IntN(maxFaultsAtOnce-1) {
		free := slices.IndexFunc(s.deck, func(k kind) bool {
			return !slices.ContainsFunc(k.takes, func(target string) bool { return slices.Contains(taken, target) })
		})
		if free < 0 {
			break
		}
		longest := shortFault
		if s.dice.IntN(20) == 0 {
			longest = longFault
		}
		lasts := minFault + time.Duration(s.dice.Int64N(int64(longest-minFault)))
		if strings.HasPrefix(s.deck[free].name, "race-") {
			lasts = max(lasts, minRace)
		}
		next.faults = append(next.faults, fault{kind: s.deck[free], lasts: lasts, pick: s.dice.Int()})
		taken, s.deck = append(taken, s.deck[free].takes...), slices.Delete(s.deck, free, free+1)
	}
	return next
}

func (r *run) followSchedule(ctx context.Context) error {
	kinds := slices.DeleteFunc(r.allKinds(), func(k kind) bool { return !r.allows(k.name) })
	plan, began := newSchedule(r.Seed, kinds), time.Now()
	defer func() { r.report.Duration = time.Since(began) }()
	for moving := true; moving && (time.Since(began) < r.Duration || r.report.Faults.Total() < r.MinFaults || r.admitted() < r.MinPurchases); {
		next := plan.next()
		if err := loop.Sleep(ctx, next.calm); err != nil {
			return err
		}
		r.awaitShareOfPurchases(ctx)
		start := time.Now()
		if err := r.inflict(ctx, next); err != nil {
			return fmt.Errorf("%s: %w", next, err)
		}
		end := time.Now()
		moving = r.awaitOrders(ctx, next.String())
		r.report.recovered(next, time.Since(end))
		fmt.Fprintf(r.Progress, "%s to %s  orders again after %4.1fs  %7d purchases  %s\n",
			start.Format(clock), end.Format(clock), time.Since(end).Seconds(), r.admitted(), next)
	}
	return ctx.Err()
}

func (r *run) admitted() int { return int(r.crowd.admitted.Load()) }

// awaitShareOfPurchases holds back the next round while the faults are nearer to their goal than the purchases are to theirs.
// That spreads the faults over the whole run, and gives the crowd the calm that it needs to reach its goal.
func (r *run) awaitShareOfPurchases(ctx context.Context) {
	if r.MinFaults == 0 {
		return
	}
	share := r.MinPurchases * min(r.report.Faults.Total(), r.MinFaults) / r.MinFaults
	_ = loop.Await(ctx, "the purchases", lookEvery, patience, func() bool { return r.admitted() >= share }) // A slow crowd only delays the round.
}

func (r *run) inflict(ctx context.Context, next round) error {
	group, striking := errgroup.WithContext(ctx)
	for _, f := range next.faults {
		r.report.Faults[f.name]++
		group.Go(func() error { return f.strike(striking, r, f) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, instance := range r.Processes() {
		if instance.PID() == 0 {
			r.report.violate(recovery, "a process ended by itself", "during %s\n%s", next, instance.LogTail())
			if err := instance.Start(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
