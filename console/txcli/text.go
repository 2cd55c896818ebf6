package txcli

import (
	"fmt"
	"strings"

	"seckill/console/inspect"
	"seckill/internal/page"
	"seckill/seckill-api/shopcli"
)

const (
	purchasesShown = 20
	errorShown     = 60
)

func listText(listing page.List[inspect.Summary]) string {
	if len(listing.Items) == 0 {
		return "No transactions.\n"
	}
	rows := [][]any{{"GID", "TYPE", "STATUS", "STARTED", "DURATION", "ATTEMPTS", "NEXT RETRY", "LAST ERROR"}}
	for _, t := range listing.Items {
		lastError := strings.TrimSpace(fmt.Sprintf("%.*s", errorShown, t.LastError))
		rows = append(rows, []any{t.GID, t.Pattern, state(t), t.CreateTime, inspect.Brief(t.Duration()), attempts(t.Attempts), t.NextRetry, lastError})
	}
	text := shopcli.Table(rows...)
	if listing.Next != nil {
		text += "\nThere are more: add --cursor " + *listing.Next + "\n"
	}
	return text
}

func reportText(r inspect.Report) string {
	facts := [][]any{
		{"Gid", r.GID}, {"Type", r.Pattern}, {"Status", state(r.Summary)}, {"Started", r.CreateTime},
		{"Duration", inspect.Brief(r.Duration())}, {"Next retry", r.NextRetry},
	}
	for _, fact := range [][]any{
		{"Rollback reason", strings.TrimSpace(r.RollbackReason)}, {"Split from", r.Parent},
		{"Continued in", strings.Join(r.Children, " ")}, {"After the stop", afterStop(r)}, {"No barrier rows", r.BarrierError},
	} {
		if fact[1] != "" {
			facts = append(facts, fact)
		}
	}
	steps := [][]any{{"BRANCH", "SERVICE", "OP", "STATE", "ATTEMPTS", "LAST ERROR"}}
	barriers := [][]any{{"BARRIER ROW", "DATABASE", "MEANING"}}
	for _, step := range r.Steps {
		var calls any = "-" // DTM counts only its own calls
		if step.Attempts != nil || r.Attempts == nil {
			calls = attempts(step.Attempts)
		}
		steps = append(steps, []any{step.BranchID, step.Service, step.Op, step.State, calls, step.LastError})
		for _, row := range step.Barriers {
			barriers = append(barriers, []any{step.BranchID + " " + row.Op, row.Database, row.Meaning})
		}
	}
	purchases := [][]any{{"PURCHASE", "SALE", "BUYER", "QUANTITY", "REFUSED FOR"}}
	for _, p := range r.Purchases[:min(len(r.Purchases), purchasesShown)] {
		purchases = append(purchases, []any{p.ID, p.Sale, p.Buyer, p.Quantity, p.Refusal})
	}
	text := shopcli.Table(facts...)
	for _, table := range [][][]any{steps, barriers, purchases} {
		if len(table) > 1 {
			text += "\n" + shopcli.Table(table...)
		}
	}
	if more := len(r.Purchases) - purchasesShown; more > 0 {
		text += fmt.Sprintf("and %d more (see --json)\n", more)
	}
	return text
}

func afterStop(r inspect.Report) string {
	switch {
	case !r.Stopped || len(r.Purchases) == 0:
		return ""
	case r.Concluded:
		return "concluded by the settler or a repair"
	}
	return "waits for a repair of " + strings.Join(r.Sales(), ", ")
}

func state(t inspect.Summary) string {
	if t.Stuck {
		return t.State() + " (stuck)"
	}
	return t.State()
}

func attempts(count *int) any {
	if count == nil {
		return "unknown"
	}
	return *count
}

func bullets(sentences []string) string {
	rows := make([][]any, len(sentences))
	for i, sentence := range sentences {
		rows[i] = []any{"*", sentence}
	}
	return shopcli.Table(rows...)
}
