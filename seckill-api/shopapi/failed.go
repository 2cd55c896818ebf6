package shopapi

import (
	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/page"
	"seckill/internal/problem"
)

// ListFailedPurchases answers a customer who has no order, and does not know the sale's id.
var ListFailedPurchases = route[FailedQuery, page.List[Purchase]]("listFailedPurchases", "GET /v1/admin/failed-purchases", Viewer,
	"List a buyer's failed purchases in all sales, newest first, or find one by its id")

// FailedQuery is the input of ListFailedPurchases.
type FailedQuery struct {
	Buyer string `query:"buyer" maxLength:"128"`
	ID    string `query:"id" maxLength:"64" doc:"A purchase's id, in place of buyer."`
	page.Request
}

// Resolve checks what a schema cannot say.
func (q *FailedQuery) Resolve(huma.Context) []error {
	if (q.Buyer == "") == (q.ID == "") {
		return faults(problem.Field("buyer", "give either this or id"))
	}
	return nil
}
