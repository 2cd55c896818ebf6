package shopcli

import (
	"fmt"
	"maps"
	"slices"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

// Order prints an order with its payments and refunds.
func (p Printer) Order(o shopapi.Order) error {
	rows := [][]any{
		{"Order", o.ID},
		{"Status", o.Status},
		{"Sale", o.SaleID},
		{"Buyer", o.Buyer},
		{"Quantity", o.Quantity},
		{"Amount", money(o.Amount, o.Currency)},
		{"Refunded", fmt.Sprint(money(o.RefundedAmount, o.Currency), ", and ", o.RefundedQuantity, " of its units")},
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
	if len(o.Refunds) > 0 {
		header := []any{"REFUND", "PAYMENT", "AMOUNT", "QUANTITY", "RESTOCK", "STATUS", "REPORTED"}
		text += "\n" + tableOf(o.Refunds, header, func(r orderapi.RefundRecord) []any {
			return []any{r.Reference, r.Payment, r.Amount, r.Quantity, r.Restock, r.Status, r.CreatedAt}
		})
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

// Extended prints how many orders were given more time.
func (p Printer) Extended(done shopapi.Extended) error {
	return p.print(done, Table([]any{"Orders extended", done.Extended}))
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
