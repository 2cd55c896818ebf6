package checker_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"seckill/lab/checker"
)

// sound is a sale of five units, of which one buyer has paid for two.
func sound() checker.Books {
	claim := checker.Claim{Sale: "sale", Buyer: "li", Quantity: 2}
	return checker.Books{
		Sales:    map[string]*checker.Sale{"sale": {Total: 5, Available: 3, Limit: 2}},
		Variants: []checker.Variant{{Sale: "sale", ID: "red", Total: 2}, {Sale: "sale", ID: "blue", Total: 3, Available: 3}},
		Holds:    map[string]*checker.Hold{"id": {Claim: claim, Variant: "red", State: "sold", GID: "gid"}},
		Orders:   map[string]*checker.Order{"id": {Claim: claim, Variant: "red", Status: "paid", GID: "gid", PaymentReference: "ref", UnitPrice: 50}},
		Payments: map[string]*checker.Payment{"ref": {OrderID: "id", Status: "applied", Amount: 100}},
	}
}

func kinds(b checker.Books) (found []string) {
	for _, breach := range slices.Concat(b.Bounds(), b.Pairs(), b.Money()) {
		found = append(found, breach.Kind)
	}
	return found
}

func TestEachKindOfDamageIsABreachAndSoundBooksHaveNone(t *testing.T) {
	assert.Empty(t, kinds(sound()))
	for _, c := range []struct {
		kind   string
		damage func(checker.Books)
	}{
		{"the stock is below zero or does not add up", func(b checker.Books) { b.Sales["sale"].Available++ }},
		{"the stock is below zero or does not add up", func(b checker.Books) { b.Sales["sale"].Total, b.Sales["sale"].Available = 1, -1 }},
		{"the stock is below zero or does not add up", func(b checker.Books) { b.Holds["id"].Variant = "blue" }},
		{"a payment's status does not fit its order", func(b checker.Books) { b.Payments["second"] = b.Payments["ref"] }},
		{"a buyer's live orders pass the limit", func(b checker.Books) { b.Sales["sale"].Limit = 1 }},
		{"a hold has no order", func(b checker.Books) { clear(b.Orders) }},
		{"an order has no hold", func(b checker.Books) { b.Holds["id"].State = "failed" }},
		{"an order differs from its hold", func(b checker.Books) { b.Holds["id"].Buyer = "li " }},
		{"an order differs from its hold", func(b checker.Books) { b.Holds["id"].GID = "gid.r" }},
		{"a hold has not followed its order", func(b checker.Books) { b.Holds["id"].State = "held" }},
		{"a hold has not followed its order", func(b checker.Books) { b.Orders["id"].RefundedQuantity = 1 }},
		{"an order's refunds do not add up", func(b checker.Books) { b.Orders["id"].RefundedAmount = 1 }},
		{"a payment's refunds do not add up", func(b checker.Books) { b.Payments["ref"].RefundedAmount = 1 }},
		{"a paid order has no payment", func(b checker.Books) { clear(b.Payments) }},
		{"an order expired before its deadline", func(b checker.Books) { b.Orders["id"].Status, b.Orders["id"].EndedEarly = "expired", true }},
	} {
		damaged := sound()
		c.damage(damaged)
		assert.Contains(t, kinds(damaged), c.kind)
	}
}
