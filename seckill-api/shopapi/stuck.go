package shopapi

import (
	"cmp"
	"time"

	"seckill/internal/page"
)

// The routes about purchases that cannot finish.
var (
	ListStuck = route[SalePage, page.List[StuckPurchase]]("listStuckPurchases", "GET /v1/admin/sales/{sale}/stuck", Viewer,
		"List a sale's queued purchases that make no progress, oldest first")
	FailPurchase = route[PurchasePath, Purchase]("failPurchase", "POST /v1/admin/sales/{sale}/purchases/{id}/fail", Admin,
		"End a queued purchase as failed, with the reason stopped, and put its units back on sale")
)

// StuckPurchase is a queued purchase whose transaction has made no progress for some seconds.
type StuckPurchase struct {
	ID         string    `json:"id"`
	Buyer      string    `json:"buyer"`
	Quantity   int       `json:"quantity"`
	AdmittedAt time.Time `json:"admitted_at"`
	GID        string    `json:"gid"`
	Branch     string    `json:"branch,omitzero" doc:"The key of the added branch that it waits for, if it waits for one."`
	Why        string    `json:"why"`
}

// Compare orders stuck purchases, oldest first.
func (p StuckPurchase) Compare(other StuckPurchase) int {
	return cmp.Or(p.AdmittedAt.Compare(other.AdmittedAt), cmp.Compare(p.ID, other.ID))
}
