package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"seckill/seckill-api/shopapi"
)

const (
	// Past this many findings, damage is no longer listed by transaction.
	maxFindings = 50
	maxNamed    = 1000
	maxFigures  = 5
)

func appendNamed(ids []string, id string) []string {
	if len(ids) < maxNamed {
		return append(ids, id)
	}
	return ids
}

func (in *inspection) report() shopapi.Audit {
	report := shopapi.Audit{
		SaleID: in.sale.ID, Settled: in.settled(), InFlight: slices.Sorted(maps.Keys(in.inFlight)),
		Consistent: len(in.damage) == 0, Problems: findings(in.damage),
		Total: in.sale.Total, Available: in.sale.Available, GateRemaining: in.before.Sale.Available,
		HoldUnits: in.holdUnits, OrderUnits: in.orderUnits,
	}
	if !in.before.Ready {
		report.GateRemaining = in.sale.Available // what it will be built with
	}
	if in.unexamined > 0 && len(in.damage) > 0 {
		report.Problems[0].Detail += fmt.Sprintf("; the sale has %d more differences than one audit examines", in.unexamined)
	}
	return report
}

// findings groups damage by diagnosis and transaction, in the order in which it was found.
func findings(all []damage) []shopapi.Finding {
	type group struct {
		*diagnosis
		gid string
	}
	var groups []group
	members := map[group][]damage{}
	for _, found := range all {
		g := group{found.diagnosis, found.gid}
		if members[g] == nil && len(groups) >= maxFindings {
			g.gid = ""
		}
		if members[g] == nil {
			groups = append(groups, g)
		}
		members[g] = append(members[g], found)
	}
	listed := make([]shopapi.Finding, len(groups))
	for i, g := range groups {
		listed[i] = findingOf(members[g])
		listed[i].GID = g.gid
	}
	return listed
}

func findingOf(cases []damage) shopapi.Finding {
	var purchases, figures []string
	for _, found := range cases {
		purchases = append(purchases, found.purchases...)
		if found.figures != "" {
			figures = append(figures, found.figures)
		}
	}
	slices.Sort(purchases)
	slices.Sort(figures)
	purchases, figures = slices.Compact(purchases), slices.Compact(figures)
	finding := shopapi.Finding{Kind: cases[0].kind, Detail: cases[0].detail, Repair: cases[0].repair, Branch: cases[0].branch, Purchases: purchases[:min(len(purchases), maxNamed)]}
	if len(figures) > maxFigures {
		figures = append(figures[:maxFigures], fmt.Sprintf("and %d more", len(figures)-maxFigures))
	}
	if len(figures) > 0 {
		finding.Detail += ": " + strings.Join(figures, "; ")
	}
	if len(purchases) > maxNamed {
		finding.Detail += fmt.Sprintf(" (%d more purchases than are named)", len(purchases)-maxNamed)
	}
	return finding
}
