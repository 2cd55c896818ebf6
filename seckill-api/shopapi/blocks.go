package shopapi

import (
	"time"

	"seckill/internal/page"
)

// The routes about blocked buyers.
var (
	BlockBuyer = route[BuyerPath, Block]("blockBuyer", "PUT /v1/admin/buyers/{buyer}/block", Support,
		"Keep a buyer out of every sale; their open entries lose, and their orders stay")
	UnblockBuyer = route[BuyerPath, Block]("unblockBuyer", "DELETE /v1/admin/buyers/{buyer}/block", Support,
		"Lift a buyer's block")
	ListBlocks = route[page.Request, page.List[Block]]("listBlocks", "GET /v1/admin/blocks", Viewer,
		"List the blocked buyers, newest first")
)

// BuyerPath names a buyer.
type BuyerPath struct {
	Buyer string `path:"buyer" maxLength:"128"`
}

// Block says whether a buyer is kept out of every sale.
type Block struct {
	Buyer   string    `json:"buyer" doc:"Empty if the buyer has been erased since."`
	Blocked bool      `json:"blocked"`
	Actor   string    `json:"actor"`
	Reason  string    `json:"reason,omitzero"`
	At      time.Time `json:"at"`
}
