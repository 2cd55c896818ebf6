package shopapi

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/page"
	"seckill/internal/problem"
)

// The routes about purchases.
var (
	Buy = route[PurchaseRequest, Purchase]("buy", "POST /v1/sales/{sale}/purchases", Buyer,
		"Queue a purchase, or find the one that was sent with this key").answering(http.StatusAccepted)
	ListOwnPurchases = route[SalePage, page.List[Purchase]]("listOwnPurchases", "GET /v1/sales/{sale}/purchases", Buyer,
		"List the buyer's purchases in a sale, newest first")
	GetOwnPurchase = route[PurchaseQuery, Purchase]("getOwnPurchase", "GET /v1/sales/{sale}/purchases/{id}", Buyer,
		"Read one of the buyer's purchases")
	ListPurchases = route[PurchasesQuery, page.List[Purchase]]("listPurchases", "GET /v1/admin/sales/{sale}/purchases", Viewer,
		"List a buyer's purchases in a sale, with their gids")
)

// PurchaseRequest is the input of Buy.
type PurchaseRequest struct {
	Sale string `path:"sale"`
	Key  Key    `header:"Idempotency-Key"`
	Wait Wait   `query:"wait" doc:"Seconds to wait for the purchase to end."`
	Body NewPurchase
}

// PurchasePath names a purchase.
type PurchasePath struct {
	Sale string `path:"sale"`
	ID   string `path:"id"`
}

// PurchaseQuery is the input of GetOwnPurchase.
type PurchaseQuery struct {
	PurchasePath
	Wait Wait `query:"wait" doc:"Seconds to wait for the purchase to end."`
}

// PurchasesQuery is the input of ListPurchases.
type PurchasesQuery struct {
	SalePage
	Buyer string `query:"buyer" required:"true" maxLength:"128"`
}

// NewPurchase is the optional body of a purchase, and of an entry in a draw.
type NewPurchase struct {
	Variant   string            `json:"variant,omitzero" maxLength:"64" doc:"Required if the sale has variants, and refused if not."`
	Quantity  *int              `json:"quantity,omitzero" minimum:"1" maximum:"1e6" doc:"By default, 1."`
	Price     *int64            `json:"price,omitzero" minimum:"0" maximum:"9e9" doc:"The unit price that the buyer saw. If the sale has another, the reply is price_changed."`
	AddressID string            `json:"address_id,omitzero" maxLength:"128"`
	Metadata  map[string]string `json:"metadata,omitempty" maxProperties:"16" doc:"Names are 1 to 64 bytes, and values up to 256."`
}

// Resolve checks what a schema cannot say.
func (p *NewPurchase) Resolve(huma.Context) []error {
	const maxNameBytes, maxValueBytes = 64, 256
	for name, value := range p.Metadata {
		switch {
		case name == "" || len(name) > maxNameBytes:
			return faults(problem.Field("metadata key", "must be 1 to %d bytes", maxNameBytes))
		case len(value) > maxValueBytes:
			return faults(problem.Field("metadata."+name, "must be at most %d bytes", maxValueBytes))
		}
	}
	return nil
}

// PurchaseStatus is where a purchase stands. It leaves Queued once.
type PurchaseStatus string

// The statuses of a purchase.
const (
	Queued  PurchaseStatus = "queued"
	Ordered PurchaseStatus = "ordered"
	Failed  PurchaseStatus = "failed"
)

// Purchase is a buyer's admitted request for units.
type Purchase struct {
	ID       string         `json:"id"`
	SaleID   string         `json:"sale_id"`
	Variant  string         `json:"variant,omitzero"`
	Quantity int            `json:"quantity"`
	Status   PurchaseStatus `json:"status" enum:"queued,ordered,failed"`
	Reason   string         `json:"reason,omitzero"`
	// Buyer and GID are for operators. A purchase has no gid until a transaction has written it.
	Buyer string `json:"buyer,omitzero"`
	GID   string `json:"gid,omitzero"`
}
