package shopcli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"seckill/seckill-api/shopapi"
)

// Verdict is an audit's result, numbered as the command's exit status.
type Verdict int

// The verdicts.
const (
	Consistent Verdict = iota
	Inconsistent
	CannotTell
)

const idsShown = 10

// VerdictOf sums up an audit. Damage that has been found is certain, even with work in flight.
func VerdictOf(audit shopapi.Audit) Verdict {
	switch {
	case len(audit.Problems) > 0:
		return Inconsistent
	case !audit.Settled || !audit.Consistent:
		return CannotTell
	}
	return Consistent
}

// Audit prints what an audit compared, found and repaired.
func (p Printer) Audit(audit shopapi.Audit) error {
	text := Table(
		[]any{"Sale", audit.SaleID},
		[]any{"Stock database", fmt.Sprint(audit.Available, " of ", audit.Total, " available")},
		[]any{"Gate", fmt.Sprint(audit.GateRemaining, " remaining")},
		[]any{"Units in holds", sums(audit.HoldUnits)},
		[]any{"Units in orders", sums(audit.OrderUnits)},
		[]any{"In flight", some(audit.InFlight)},
	)
	text += findings("Repaired", audit.Repaired) + findings("Problem", audit.Problems)
	return p.print(audit, text+"\n"+map[Verdict]string{
		Consistent:   "Consistent.",
		Inconsistent: "Not consistent.",
		CannotTell:   "No problem so far, but work is in flight. Audit again in a moment.",
	}[VerdictOf(audit)]+"\n")
}

func findings(label string, found []shopapi.Finding) (text string) {
	for _, f := range found {
		text += "\n" + Table(
			[]any{label, f.Kind}, []any{"Detail", f.Detail}, []any{"Gid", f.GID},
			[]any{"Purchases", some(f.Purchases)}, []any{"Repair", f.Repair},
		)
	}
	return text
}

func sums(units map[string]int64) string {
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(units)) {
		parts = append(parts, fmt.Sprint(units[state], " ", state))
	}
	return strings.Join(parts, ", ")
}

func some(ids []string) string {
	if len(ids) > idsShown {
		return fmt.Sprintf("%s and %d more (see --json)", strings.Join(ids[:idsShown], " "), len(ids)-idsShown)
	}
	return strings.Join(ids, " ")
}
