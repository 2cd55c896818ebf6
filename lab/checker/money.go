package checker

import "fmt"

// Payment is one payment that was reported for an order. Its Reason is empty if it was applied.
type Payment struct {
	Reference, OrderID, Status, Reason string
	Amount, RefundedAmount             int64
}

// Refund is money that has gone back, or that waits for its payment.
type Refund struct {
	// Reference is empty if an operator recorded the rest of a payment as refunded.
	Reference, OrderID, PaymentReference, Status string
	Amount                                       int64
	// Quantity is the units that were reported. Released is all that were left, if the refund completed the amount.
	Quantity, Released int
	Restock            bool
}

// Takings says where the money of the payments is. The three must add up to what was paid.
type Takings struct{ Kept, Refunded, Due int64 }

// Takings sums each part from a table of its own: the orders, the refunds and the payments.
func (b Books) Takings() (sum Takings) {
	for _, order := range b.Orders {
		if order.Status == "paid" {
			sum.Kept += int64(order.Quantity)*order.UnitPrice - order.RefundedAmount
		}
	}
	for _, refund := range b.appliedRefunds() {
		sum.Refunded += refund.Amount
	}
	for _, payment := range b.Payments {
		if payment.Status == "refund_due" {
			sum.Due += payment.Amount - payment.RefundedAmount
		}
	}
	return sum
}

// WrittenOff sums, by sale, the refunded units that were not put on sale again.
func (b Books) WrittenOff() map[string]int64 {
	type tally struct {
		unnamed                         int
		anyOff, anySilent, anySilentOff bool
	}
	units, tallies := map[string]int64{}, map[*Order]tally{}
	for _, refund := range b.appliedRefunds() {
		order := b.Orders[refund.OrderID]
		if order == nil || refund.Released == 0 && refund.PaymentReference != order.PaymentReference {
			continue
		}
		if !refund.Restock {
			units[order.Sale] += int64(refund.Quantity)
		}
		t, silent := tallies[order], refund.Quantity == 0
		tallies[order] = tally{t.unnamed + refund.Released - refund.Quantity, t.anyOff || !refund.Restock, t.anySilent || silent, t.anySilentOff || silent && !refund.Restock}
	}
	// The refunds that name no units decide about those that none has named. Without such a refund, all do.
	for order, t := range tallies {
		if t.anySilentOff || !t.anySilent && t.anyOff {
			units[order.Sale] += int64(t.unnamed)
		}
	}
	return units
}

func (b Books) appliedRefunds() (applied []Refund) {
	for _, refund := range b.Refunds {
		if refund.Status == "applied" {
			applied = append(applied, refund)
		}
	}
	return applied
}

// Money checks what the rows can show of promise 7. It needs books from Read.
func (b Books) Money() (found []Breach) {
	add := func(broken bool, kind, order string) {
		if broken {
			found = append(found, b.breach(MoneyIsKept, kind, order))
		}
	}
	refunded, released := map[string]int64{}, map[string]int{}
	for _, refund := range b.appliedRefunds() {
		refunded[refund.PaymentReference] += refund.Amount
		released[refund.OrderID] += refund.Released
	}
	for id, order := range b.Orders {
		payment, wasPaid := b.Payments[order.PaymentReference], order.Status == "paid" || order.Status == "refunded"
		add(order.Status == "expired" && order.EndedEarly, "an order expired before its deadline", id)
		add(wasPaid && order.UnitPrice > 0 && (payment == nil || payment.OrderID != id || payment.Reason != ""), "a paid order has no payment", id)
		add(order.RefundedAmount != refunded[order.PaymentReference] || order.RefundedQuantity != released[id], "an order's refunds do not add up", id)
	}
	for reference, payment := range b.Payments {
		id, left := payment.OrderID, payment.Amount-refunded[reference]
		order := b.Orders[id]
		add(payment.RefundedAmount != refunded[reference] || left < 0, "a payment's refunds do not add up", id)
		if order != nil && payment.Amount > 0 {
			isApplied := order.Status == "paid" && order.PaymentReference == reference
			add((payment.Status == "applied") != isApplied || (payment.Status == "refunded") != (left == 0), "a payment's status does not fit its order", id)
		}
	}
	return found
}

func (p *Payment) String() string {
	if p == nil {
		return "no payment"
	}
	return fmt.Sprintf("payment: %d for %s, %d refunded, %s %s", p.Amount, p.OrderID, p.RefundedAmount, p.Status, p.Reason)
}
