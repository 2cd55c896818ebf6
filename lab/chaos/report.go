package chaos

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"seckill/lab/checker"
)

const examplesPerKind = 3

// What the run checks besides the seven promises.
const (
	recovery       checker.Promise = "Recovery without a person"
	branchAgrees   checker.Promise = "An added branch agrees with the orders"
	eventsAreExact checker.Promise = "Events tell exactly what happened"
	closeHolds     checker.Promise = "A closed sale sells nothing"
)

// Counts counts things by name.
type Counts map[string]int

// Total is the sum of the counts.
func (c Counts) Total() (total int) {
	for _, n := range c {
		total += n
	}
	return total
}

func (c Counts) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprint(name, " ", c[name]))
	}
	return fmt.Sprintf("%d (%s)", c.Total(), cmp.Or(strings.Join(parts, ", "), "none"))
}

// Violation is one way in which a promise was broken.
type Violation struct {
	Count    int
	Examples []string
}

// Report is what a run did and found.
type Report struct {
	Seed     uint64
	Duration time.Duration
	// Admitted counts purchases that got a 202, and Lost those of them that left no order and no failure.
	// Refused ones got a 409 instead, and Unanswered ones got neither.
	Admitted, Lost, Refused, Unanswered int
	// Failed is by reason, Orders and Payments by status, Writes and Faults by kind.
	Failed, Orders, Payments, Writes, Faults Counts
	// Paid is the money that the payment provider reported, and Takings where the databases have it.
	Paid    int64
	Takings checker.Takings
	// Events counts the changes that each listener heard of.
	Events Counts
	// Coupons counts the orders that passed the coupon branch, and ForceStopped the transactions that were stopped at it.
	Coupons, ForceStopped int
	// Entries counts the entries of the draws by their state.
	Entries Counts
	// BoughtOut is the units that were left after the faults, and were then bought.
	BoughtOut int
	// LongestRecovery runs from the end of a round, SlowestRound, until every busy sale had a new order.
	LongestRecovery time.Duration
	SlowestRound    string
	// LongestReturn runs from a cancel through one API instance until the other had sold the unit again.
	LongestReturn time.Duration
	// Violations is by promise and kind.
	Violations map[string]*Violation
	// Dir holds the logs and data of a run with violations.
	Dir string

	mu sync.Mutex
}

func newReport(seed uint64) *Report {
	return &Report{
		Seed: seed, Failed: Counts{}, Orders: Counts{}, Payments: Counts{}, Writes: Counts{}, Faults: Counts{}, Events: Counts{},
		Violations: map[string]*Violation{},
	}
}

func (r *Report) violate(broken checker.Promise, kind, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	title := string(broken) + ": " + kind
	found := cmp.Or(r.Violations[title], &Violation{})
	if found.Count++; found.Count <= examplesPerKind {
		found.Examples = append(found.Examples, fmt.Sprintf(format, args...))
	}
	r.Violations[title] = found
}

func (r *Report) recovered(after round, took time.Duration) {
	if took > r.LongestRecovery {
		r.LongestRecovery, r.SlowestRound = took, after.String()
	}
}

// Broken counts the violations.
func (r *Report) Broken() (count int) {
	for _, found := range r.Violations {
		count += found.Count
	}
	return count
}

// Print writes the figures, and examples of each kind of violation.
func (r *Report) Print(w io.Writer) {
	for _, title := range slices.Sorted(maps.Keys(r.Violations)) {
		found := r.Violations[title]
		fmt.Fprintf(w, "\nBROKEN %d times. %s\n", found.Count, title)
		for _, example := range found.Examples {
			fmt.Fprintf(w, "  %s\n", strings.ReplaceAll(example, "\n", "\n  "))
		}
	}
	fmt.Fprintln(w)
	line := func(name, format string, args ...any) {
		fmt.Fprintf(w, "%-20s%s\n", name, fmt.Sprintf(format, args...))
	}
	line("Seed", "%d, for %s", r.Seed, r.Duration.Round(time.Second))
	line("Faults", "%s", r.Faults)
	line("Purchases admitted", "%d", r.Admitted)
	line("  failed", "%s", r.Failed)
	line("  lost", "%d (allowed only if a wipe found them in the queue)", r.Lost)
	line("Not admitted", "%d refused, %d unanswered", r.Refused, r.Unanswered)
	line("Orders", "%s", r.Orders)
	line("Coupon branch", "%d orders passed it, %d transactions were force-stopped at it and repaired", r.Coupons, r.ForceStopped)
	line("Entries in draws", "%s", r.Entries)
	line("Other writes", "%s", r.Writes)
	line("Payments", "%s", r.Payments)
	line("Money", "%d paid: %d kept, %d refunded, %d due", r.Paid, r.Takings.Kept, r.Takings.Refunded, r.Takings.Due)
	line("Events heard", "%s", r.Events)
	line("Bought out", "%d units that were left at the end", r.BoughtOut)
	line("Longest recovery", "%.1fs, after %s", r.LongestRecovery.Seconds(), r.SlowestRound)
	line("Longest return", "%.2fs from a cancel until the other API instance sold the unit", r.LongestReturn.Seconds())
	line("Violations", "%d", r.Broken())
	if r.Dir != "" {
		line("Logs and data", "%s", r.Dir)
	}
}
