package shopapi

import (
	"context"
	"iter"

	"seckill/internal/draw"
	"seckill/internal/page"
)

// The routes about draws.
var (
	Enter = route[ToSale[NewPurchase], Entry]("enter", "PUT /v1/sales/{sale}/entry", Buyer,
		"Enter a draw, or change the entry; it keeps its ticket")
	GetOwnEntry = route[SalePath, Entry]("getOwnEntry", "GET /v1/sales/{sale}/entry", Buyer,
		"Read the buyer's entry")
	WithdrawEntry = route[SalePath, Entry]("withdrawEntry", "DELETE /v1/sales/{sale}/entry", Buyer,
		"Take the buyer's entry out of the draw, or out of the line after it")
	ListDraw = route[SalePage, page.List[draw.Result]]("listDraw", "GET /v1/sales/{sale}/draw", Anyone,
		"List a drawn sale's entries in rank order, without their buyers")
	GetEntry = route[EntryPath, Entry]("getEntry", "GET /v1/admin/sales/{sale}/entries/{buyer}", Viewer,
		"Read a buyer's entry")
)

// EntryPath names a buyer's entry.
type EntryPath struct {
	Sale  string `path:"sale"`
	Buyer string `path:"buyer" maxLength:"128"`
}

// Draw is what lets anyone check a sale's draw.
type Draw struct {
	Commitment string `json:"commitment" doc:"The SHA-256 of the seed's text, in lower-case hex."`
	Seed       string `json:"seed,omitzero" doc:"Shown once the sale is drawn."`
	Entries    *int64 `json:"entries,omitzero" doc:"The number of tickets, shown once the sale is drawn."`
}

// Entry is a buyer's one entry in a draw.
type Entry struct {
	SaleID     string            `json:"sale_id"`
	Ticket     string            `json:"ticket"`
	Variant    string            `json:"variant"`
	Quantity   int               `json:"quantity"`
	AddressID  string            `json:"address_id,omitzero"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	Status     draw.Status       `json:"status" enum:"entered,waiting,won,lost,withdrawn"`
	Place      int64             `json:"place,omitzero" doc:"From 1, among those who wait for the same variant."`
	PurchaseID string            `json:"purchase_id,omitzero" doc:"Of an entry that has won. Its order has the same id."`
}

// DrawResults yields every entry of a drawn sale in rank order, reading a page at a time.
func (c Client) DrawResults(ctx context.Context, sale string) iter.Seq2[draw.Result, error] {
	return func(yield func(draw.Result, error) bool) {
		for next := new(""); next != nil; {
			list, err := ListDraw.Call(ctx, c, SalePage{Sale: sale, Request: page.Request{Limit: page.MaxLimit, Cursor: *next}})
			if err != nil {
				yield(draw.Result{}, err)
				return
			}
			for _, entry := range list.Items {
				if !yield(entry, nil) {
					return
				}
			}
			next = list.Next
		}
	}
}
