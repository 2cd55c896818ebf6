package gate

import (
	"context"
	"fmt"
	"strings"

	"seckill/stock-svc/stockapi"
)

// Units returns the units that a sale's gate counts for each of the purchases and buyers, in order.
func (g *Gate) Units(ctx context.Context, sale string, of []Count) ([]int, error) {
	if len(of) == 0 {
		return nil, nil
	}
	fields := make([]string, len(of))
	for i, count := range of {
		if fields[i] = buyerField(count.Buyer); count.ID != "" {
			fields[i] = purchaseField(count.ID, count.Buyer)
		}
	}
	records, err := g.redis.HMGet(ctx, g.keysOf(sale).gate, fields...).Result()
	units := make([]int, len(records))
	for i, record := range records {
		text, _ := record.(string)
		text, _, _ = strings.Cut(text, "|")
		units[i] = int(number(text))
	}
	return units, err
}

// WrongTerms names the terms in which a gate differs from its sale's row.
func (g *Gate) WrongTerms(ctx context.Context, sale stockapi.Sale) (wrong []string, _ error) {
	terms := termsOf(sale)
	var names, right []string
	for i := 0; i < len(terms); i += 2 {
		if terms[i] != "sale" { // the row as a whole is out of date after any purchase
			names, right = append(names, terms[i].(string)), append(right, asStored(terms[i+1]))
		}
	}
	stored, err := g.redis.HMGet(ctx, g.keysOf(sale.ID).gate, names...).Result()
	for i, value := range stored {
		if value != right[i] {
			wrong = append(wrong, names[i])
		}
	}
	return wrong, err
}

// asStored spells a value as go-redis sends it.
func asStored(value any) string {
	switch value := value.(type) {
	case []byte:
		return string(value)
	case bool:
		return map[bool]string{false: "0", true: "1"}[value]
	default:
		return fmt.Sprint(value)
	}
}
