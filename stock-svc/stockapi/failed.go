package stockapi

import (
	"seckill/internal/page"
	"seckill/internal/rpc"
)

// FailedQuery asks for the failed purchases of a buyer, or for the one with an id, in any sale.
type FailedQuery struct {
	Buyer string       `json:"buyer,omitzero"`
	ID    string       `json:"id,omitzero"`
	Page  page.Request `json:"page,omitzero"`
}

// ListFailed pages through failed holds, newest first.
const ListFailed rpc.Endpoint[FailedQuery, page.List[Hold]] = "/rpc/holds/failed"
