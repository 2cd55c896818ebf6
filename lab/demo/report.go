package demo

import (
	"fmt"
	"strings"
	"time"

	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

// report shows the speed of the two rushes and the audit of every sale, and returns whether all audits are clean.
func report(s *stage.Stage, out *screen.Screen, saga, tcc, rollback sale) (clean bool) {
	s.Act("Speed")
	speed := "%-10s%10s%10s%12s%14s%14s"
	out.Show("%s", out.Paint(screen.Dim, fmt.Sprintf(speed, "sale", "orders", "seconds", "orders/s", "refusals", "refusals/s")))
	for _, rush := range []sale{saga, tcc} {
		out.Show(speed, rush.id, count(rush.orders), fmt.Sprintf("%.2f", rush.selling.Seconds()),
			out.Paint(screen.Bold, fmt.Sprintf("%12s", rate(rush.orders, rush.selling))), count(rush.refusals), rate(rush.refusals, rush.refusing))
	}
	out.Show("\n%s", out.Paint(screen.Dim, screen.Wrap(`The clock runs from the first request until both databases have the last order.
		The crowd shares this machine with the servers.`, 0)))

	s.Act("Audit: Redis and both databases, purchase by purchase")
	audits := "%-10s%10s%12s%12s%12s%12s   %s"
	out.Show("%s", out.Paint(screen.Dim, strings.TrimSpace(fmt.Sprintf(audits, "sale", "stock", "available", "at the gate", "in holds", "in orders", ""))))
	clean = true
	for _, sold := range []sale{saga, tcc, rollback} {
		audit := settledAudit(s, sold.id)
		if s.Err() != nil {
			return false
		}
		right, verdict := isClean(audit, sold), out.Paint(screen.Green, "✓ consistent")
		if !right {
			clean, verdict = false, out.Paint(screen.Red, "✗ not consistent")
		}
		out.Show(audits, sold.id, count(audit.Total), count(audit.Available), count(audit.GateRemaining),
			count(audit.HoldUnits["held"]), count(audit.OrderUnits["unpaid"]), verdict)
		if !right {
			s.Check(shopcli.Printer{Out: out.Out}.Audit(audit))
		}
	}
	return clean
}

// isClean also wants every order that buyers were promised: two empty databases would agree too.
func isClean(audit shopapi.Audit, sold sale) bool {
	return shopcli.VerdictOf(audit) == shopcli.Consistent && audit.OrderUnits["unpaid"] == sold.orders
}

func settledAudit(s *stage.Stage, id string) (audit shopapi.Audit) {
	s.Until("the work on "+id+" to drain", func() bool {
		var err error
		audit, err = s.Rig.Operator.Audit(s.Context(), id)
		return s.Check(err) && shopcli.VerdictOf(audit) != shopcli.CannotTell
	})
	return audit
}

func rate(n int64, took time.Duration) string {
	if took <= 0 {
		return "-"
	}
	return count(int64(float64(n) / took.Seconds()))
}
