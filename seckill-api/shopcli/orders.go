package shopcli

import (
	"maps"
	"slices"

	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// Order prints an order with its payments.
func (p Printer) Order(o shopapi.Order) error {
	rows := [][]any{
		{"Order", o.ID},
		{"Status", o.Status},
		{"Sale", o.SaleID},
		{"Buyer", o.Buyer},
		{"Quantity", o.Quantity},
		{"Amount", money(o.Amount, o.Currency)},
		{"Address", o.AddressID},
		{"Created", o.CreatedAt},
		{"Pay by", o.PayBy},
		{"Paid", o.PaidAt},
		{"Ended", o.EndedAt},
		{"Gid", o.GID},
	}
	for _, key := range slices.Sorted(maps.Keys(o.Metadata)) {
		rows = append(rows, []any{"metadata." + key, o.Metadata[key]})
	}
	text := Table(rows...)
	if len(o.Payments) > 0 {
		text += "\n" + paymentTable(o.Payments)
	}
	return p.print(o, text)
}

// Orders prints a page of orders.
func (p Printer) Orders(list page.List[shopapi.Order]) error {
	return printList(p, list, "orders", func(orders []shopapi.Order) string {
		header := []any{"ORDER", "SALE", "STATUS", "QUANTITY", "AMOUNT", "CURRENCY", "CREATED", "BUYER"}
		return tableOf(orders, header, func(o shopapi.Order) []any {
			return []any{o.ID, o.SaleID, o.Status, o.Quantity, o.Amount, o.Currency, o.CreatedAt, o.Buyer}
		})
	})
}

// Payment prints one payment.
func (p Printer) Payment(payment shopapi.Payment) error {
	return p.print(payment, paymentTable([]shopapi.Payment{payment}))
}

// Payments prints a page of payments.
func (p Printer) Payments(list page.List[shopapi.Payment]) error {
	return printList(p, list, "payments", paymentTable)
}

func paymentTable(payments []shopapi.Payment) string {
	return tableOf(payments, []any{"REFERENCE", "ORDER", "AMOUNT", "STATUS", "REASON", "REPORTED"}, func(p shopapi.Payment) []any {
		return []any{p.Reference, p.OrderID, p.Amount, p.Status, p.Reason, p.CreatedAt}
	})
}
