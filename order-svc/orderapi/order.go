// Package orderapi is the order service's wire protocol: orders and their payments.
package orderapi

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/rpc"
)

// BranchPath is where the order service takes every op of its branch.
const BranchPath = "/branch/orders"

// Status is where an order stands.
type Status string

// The statuses.
const (
	// Pending is a TCC's order between try and confirm. No buyer or operator sees it.
	Pending   Status = "pending"
	Unpaid    Status = "unpaid"
	Paid      Status = "paid"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
	Refunded  Status = "refunded"
)

// Live reports whether an order in this status keeps its units and counts against the buyer's limit.
func (s Status) Live() bool { return s == Pending || s == Unpaid || s == Paid }

// Order is an order as buyers and operators see it. Its id is its purchase's.
type Order struct {
	ID        string            `json:"id"`
	SaleID    string            `json:"sale_id"`
	Variant   string            `json:"variant,omitzero"`
	SKU       string            `json:"sku,omitzero"`
	Buyer     string            `json:"buyer"`
	Quantity  int               `json:"quantity"`
	UnitPrice int64             `json:"unit_price"`
	Amount    int64             `json:"amount"`
	Currency  string            `json:"currency"`
	AddressID string            `json:"address_id"`
	Metadata  map[string]string `json:"metadata"`
	// RefundedAmount and RefundedQuantity are what has been given back so far. Amount and Quantity never change.
	RefundedAmount   int64      `json:"refunded_amount"`
	RefundedQuantity int        `json:"refunded_quantity"`
	Status           Status     `json:"status"`
	PayBy            time.Time  `json:"pay_by"`
	CreatedAt        time.Time  `json:"created_at"`
	PaidAt           *time.Time `json:"paid_at,omitzero"`
	// EndedAt is when the order was cancelled, expired or refunded.
	EndedAt          *time.Time `json:"ended_at,omitzero"`
	PaymentReference string     `json:"payment_reference,omitzero"`
	// GID, Payments and Refunds are for operators. Only a single order comes with the last two.
	GID      string         `json:"gid,omitzero"`
	Payments []Payment      `json:"payments,omitzero"`
	Refunds  []RefundRecord `json:"refunds,omitzero"`
}

// ForBuyer leaves out what is for operators.
func (o Order) ForBuyer() Order {
	o.GID, o.Payments, o.Refunds = "", nil, nil
	return o
}

// Ref names an order. With a Buyer, someone else's order is not found.
type Ref struct {
	ID    string `json:"id"`
	Buyer string `json:"buyer,omitzero"`
}

// Query filters orders by the fields that are set.
type Query struct {
	Buyer  string       `json:"buyer,omitzero"`
	Sale   string       `json:"sale,omitzero"`
	Status Status       `json:"status,omitzero"`
	Page   page.Request `json:"page,omitzero"`
}

// Cancelling asks for an order to be cancelled. It must be unpaid, or free.
type Cancelling struct {
	Ref
	Cause Cause `json:"cause,omitzero"`
}

// The calls about one order. Neither shows a pending order.
var (
	GetOrder = &rpc.Grouped[Ref, Order]{Path: "/rpc/orders/get"}
	Cancel   = &rpc.Grouped[Cancelling, Order]{Path: "/rpc/orders/cancel"}
)

// ListFewOrders answers a query that names a buyer, unless the buyer has too many orders to share a statement with others.
var ListFewOrders = &rpc.Grouped[Query, FewOrders]{Path: "/rpc/orders/few"}

// FewOrders is a page of orders as their buyer sees it, or else says that ListOrders must be asked.
type FewOrders struct {
	// Page is the JSON of a page.List[Order], which the API passes on without decoding it.
	Page    jsontext.Value `json:"page,omitzero"`
	TooMany bool           `json:"too_many,omitzero"`
}

// ListOwn returns the JSON of ListOrders' page, as the query's buyer sees it. Buyers who ask at the same time share their round trips.
func ListOwn(ctx context.Context, service rpc.Client, query Query) ([]byte, error) {
	if few, err := ListFewOrders.Call(ctx, service, query); err != nil || !few.TooMany {
		return few.Page, err
	}
	list, err := ListOrders.Call(ctx, service, query)
	return jsonx.Marshal(page.Map(list, Order.ForBuyer)), err
}

// The other calls about orders. None of them shows a pending order.
const (
	// ListOrders pages through orders, newest first.
	ListOrders rpc.Endpoint[Query, page.List[Order]] = "/rpc/orders/list"
	// Export streams all the orders of a sale, oldest first.
	Export rpc.Stream[Query, Order] = "/rpc/orders/export"
	// Existing returns those of the ids that have an order.
	Existing rpc.Endpoint[[]string, []string] = "/rpc/orders/existing"
)
