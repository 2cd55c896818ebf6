package shopcli

import (
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// Purchase prints one purchase.
func (p Printer) Purchase(purchase shopapi.Purchase) error {
	return p.print(purchase, purchaseTable([]shopapi.Purchase{purchase}))
}

// Purchases prints a page of purchases.
func (p Printer) Purchases(list page.List[shopapi.Purchase]) error {
	return printList(p, list, "purchases", purchaseTable)
}

func purchaseTable(purchases []shopapi.Purchase) string {
	return tableOf(purchases, []any{"PURCHASE", "QUANTITY", "STATUS", "REASON", "GID"}, func(p shopapi.Purchase) []any {
		return []any{p.ID, p.Quantity, p.Status, p.Reason, p.GID}
	})
}

// Stuck prints a page of stuck purchases.
func (p Printer) Stuck(list page.List[shopapi.StuckPurchase]) error {
	return printList(p, list, "stuck purchases", func(stuck []shopapi.StuckPurchase) string {
		return tableOf(stuck, []any{"PURCHASE", "BUYER", "ADMITTED", "BRANCH", "GID", "WHY"}, func(s shopapi.StuckPurchase) []any {
			return []any{s.ID, s.Buyer, s.AdmittedAt, s.Branch, s.GID, s.Why}
		})
	})
}
