package shopcli

import (
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// FailedPurchases prints purchases of any sale and buyer, each with its reason.
func (p Printer) FailedPurchases(list page.List[shopapi.Purchase]) error {
	return printList(p, list, "failed purchases", func(purchases []shopapi.Purchase) string {
		return tableOf(purchases, []any{"PURCHASE", "SALE", "BUYER", "QUANTITY", "REASON", "GID"}, func(p shopapi.Purchase) []any {
			return []any{p.ID, p.SaleID, p.Buyer, p.Quantity, p.Reason, p.GID}
		})
	})
}
