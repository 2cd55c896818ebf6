package shopapi

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/page"
)

// The routes about sales.
var (
	ListSales = route[SalesQuery, page.List[Sale]]("listSales", "GET /v1/sales", Anyone,
		"List the listed sales by id")
	ListAllSales = route[page.Request, page.List[Sale]]("listAllSales", "GET /v1/admin/sales", Viewer,
		"List all sales by id, the unlisted ones too")
	GetSale = route[SalePath, Sale]("getSale", "GET /v1/sales/{sale}", Anyone,
		"Read a sale, with the server's time and the units that remain")
	CreateSale = route[ToSale[NewSale], Sale]("createSale", "PUT /v1/admin/sales/{sale}", Admin,
		"Create a sale; a repeat of the first request gets 200").answering(http.StatusCreated, http.StatusOK)
	EditSale = route[ToSale[SaleEdit], Sale]("editSale", "PATCH /v1/admin/sales/{sale}", Admin,
		"Change a sale; earlier purchases keep their price")
	DeleteSale = route[SalePath, Sale]("deleteSale", "DELETE /v1/admin/sales/{sale}", Admin,
		"Delete a sale that nobody has bought from")
	RestockSale = route[RestockRequest, Sale]("restock", "POST /v1/admin/sales/{sale}/restock", Admin,
		"Add or withdraw units, once for each key")
	PauseSale = route[SalePath, Sale]("pauseSale", "POST /v1/admin/sales/{sale}/pause", Admin,
		"Stop taking purchases for now")
	ResumeSale = route[SalePath, Sale]("resumeSale", "POST /v1/admin/sales/{sale}/resume", Admin,
		"Take purchases again")
	CloseSale = route[SalePath, Sale]("closeSale", "POST /v1/admin/sales/{sale}/close", Admin,
		"End a sale for good")
	GetStats = route[SalePath, Stats]("getStats", "GET /v1/admin/sales/{sale}/stats", Viewer,
		"Read a sale's live figures")
)

// SalesQuery is the input of ListSales.
type SalesQuery struct {
	Status SaleStatus `query:"status" doc:"Only the sales with this status."`
	page.Request
}

// SalePath names a sale.
type SalePath struct {
	Sale string `path:"sale"`
}

// SalePage asks for a page of something that a sale has.
type SalePage struct {
	Sale string `path:"sale"`
	page.Request
}

// ToSale is a body that is sent to a sale.
type ToSale[Body any] struct {
	Sale string `path:"sale"`
	Body Body
}

// RestockRequest is the input of RestockSale.
type RestockRequest struct {
	Sale string `path:"sale"`
	Key  Key    `header:"Idempotency-Key" required:"true"`
	Body Restock
}

// SaleStatus says whether a sale takes purchases.
type SaleStatus string

// The statuses of a sale.
const (
	Upcoming SaleStatus = "upcoming"
	Open     SaleStatus = "open"
	Paused   SaleStatus = "paused"
	SoldOut  SaleStatus = "sold_out"
	Ended    SaleStatus = "ended"
)

// Schema lists the statuses in the OpenAPI document.
func (SaleStatus) Schema(huma.Registry) *huma.Schema {
	return Enum(Upcoming, Open, Paused, SoldOut, Ended)
}

// Sale is a sale's terms and how it stands now.
type Sale struct {
	ID               string     `json:"id"`
	Name             string     `json:"name"`
	SKU              string     `json:"sku"`
	Stock            int64      `json:"stock"`
	Price            int64      `json:"price"`
	Currency         string     `json:"currency"`
	PerBuyerLimit    int        `json:"per_buyer_limit"`
	StartsAt         time.Time  `json:"starts_at"`
	EndsAt           *time.Time `json:"ends_at" nullable:"true"`
	PayWithinSeconds int        `json:"pay_within_seconds"`
	Mode             batch.Mode `json:"mode"`
	Branches         []string   `json:"branches,omitempty" doc:"The keys of the added branches that each purchase must pass."`

	Variants    []Variant           `json:"variants,omitempty" doc:"If there are any, stock and remaining are their sums."`
	Requires    claims.Set          `json:"requires,omitempty"`
	EarlyAccess *claims.EarlyAccess `json:"early_access,omitzero"`
	Listed      bool                `json:"listed"`
	DrawAt      *time.Time          `json:"draw_at,omitzero"`
	Draw        *Draw               `json:"draw,omitzero"`

	Now       time.Time  `json:"now"`
	Remaining int64      `json:"remaining"`
	Status    SaleStatus `json:"status"`
}

// Stats sets a sale's gate and stock row side by side. It is cheap enough to poll.
type Stats struct {
	Now           time.Time `json:"now"`
	GateBuilt     bool      `json:"gate_built" doc:"False while Redis has no gate for the sale. gate_remaining and queued are then 0."`
	GateRemaining int64     `json:"gate_remaining"`
	Queued        int64     `json:"queued" doc:"Purchases that are admitted and not yet settled."`
	Ordered       int64     `json:"ordered" doc:"Purchases that have become orders. Without a gate, the stock database counts them."`
	Total         int64     `json:"total"`
	Available     int64     `json:"available"`
	// The amounts are nil while the order database does not answer, so that the other figures can still be watched.
	PaidAmount     *int64 `json:"paid_amount,omitzero" doc:"The applied payments, with what has since been refunded."`
	RefundedAmount *int64 `json:"refunded_amount,omitzero" doc:"What has been refunded of them."`

	Variants []VariantStats `json:"variants,omitempty"`
	Entries  *int64         `json:"entries,omitzero" doc:"The tickets that a draw has given out."`
}
