package checker_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"seckill/internal/draw"
	"seckill/lab/checker"
)

// fairDraw has one unit, which the first of two entries has won.
func fairDraw() checker.Draws {
	first, second, scoreOf := "a", "b", draw.Scorer("seed")
	if bytes.Compare(scoreOf(first), scoreOf(second)) > 0 {
		first, second = second, first
	}
	claim := checker.Claim{Sale: "sale", Quantity: 1}
	return checker.Draws{
		Books: checker.Books{
			Sales:  map[string]*checker.Sale{"sale": {Total: 1}},
			Orders: map[string]*checker.Order{draw.PurchaseID(first): {Claim: claim}},
		},
		Drawn:   map[string]*checker.DrawnSale{"sale": {Seed: "seed", Selling: true}},
		Entries: []*checker.Entry{{Claim: claim, Ticket: first, State: "won"}, {Claim: claim, Ticket: second, State: "open"}},
	}
}

func TestEachWayToCheatADrawIsNamed(t *testing.T) {
	assert.Empty(t, fairDraw().Turns())
	for kind, cheat := range map[string]func(checker.Draws){
		"an entry and its order disagree":               func(d checker.Draws) { d.Entries[1].State = "won" },
		"an entry is waiting though its units are free": func(d checker.Draws) { d.Sales["sale"].Available = 1 },
		"the public has bought units that an entry was waiting for": func(d checker.Draws) {
			d.Orders["other"] = &checker.Order{Claim: d.Entries[1].Claim}
		},
		"an entry has won out of turn": func(d checker.Draws) {
			clear(d.Orders)
			d.Entries[0].State, d.Entries[1].State = "open", "won"
			d.Orders[draw.PurchaseID(d.Entries[1].Ticket)] = &checker.Order{Claim: d.Entries[1].Claim}
		},
	} {
		cheated := fairDraw()
		cheat(cheated)
		if found := cheated.Turns(); assert.Len(t, found, 1, kind) {
			assert.Equal(t, kind, found[0].Kind)
		}
	}
}
