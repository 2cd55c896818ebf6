package shopcli

import (
	"strings"

	"seckill/seckill-api/shopapi"
)

// dropTerms shows those of a sale's terms that most sales do not have.
func dropTerms(s shopapi.Sale) (text string) {
	var rows [][]any
	if len(s.Requires) > 0 {
		rows = append(rows, []any{"Requires", strings.Join(s.Requires.Pairs(), ", ")})
	}
	if early := s.EarlyAccess; early != nil {
		rows = append(rows, []any{"Early access", cell(early.StartsAt) + ", with " + strings.Join(early.Requires.Pairs(), ", ")})
	}
	if !s.Listed {
		rows = append(rows, []any{"Listed", "no"})
	}
	if s.Draw != nil {
		rows = append(rows, []any{"Draw", s.DrawAt}, []any{"Commitment", s.Draw.Commitment}, []any{"Seed", s.Draw.Seed})
	}
	if len(rows) > 0 {
		text = "\n" + Table(rows...)
	}
	if len(s.Variants) > 0 {
		text += "\n" + tableOf(s.Variants, []any{"VARIANT", "REMAINING", "STOCK", "PRICE", "SKU", "NAME"}, func(v shopapi.Variant) []any {
			return []any{v.ID, v.Remaining, v.Stock, v.Price, v.SKU, v.Name}
		})
	}
	return text
}

// dropStats shows a draw's entries, and the figures of each variant.
func dropStats(s shopapi.Stats) (text string) {
	if s.Entries != nil {
		text = "\n" + Table([]any{"Entries", s.Entries})
	}
	if len(s.Variants) > 0 {
		text += "\n" + tableOf(s.Variants, []any{"VARIANT", "IN ALL", "AVAILABLE", "AT THE GATE"}, func(v shopapi.VariantStats) []any {
			return []any{v.ID, v.Total, v.Available, v.GateRemaining}
		})
	}
	return text
}
