package shop

import (
	"context"

	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// SetBlock blocks a buyer or lifts their block. It succeeds only once every gate has the change.
// If it fails after the database has taken it, the relay delivers it.
func (s *Shop) SetBlock(ctx context.Context, block stockapi.Block) (shopapi.Block, error) {
	stored, err := stockapi.SetBlock.Call(ctx, s.databases.Stock, block)
	if err != nil {
		return shopapi.Block{}, err
	}
	stored.Buyer = block.Buyer
	return blockOf(stored), s.gates.Sales.DeliverBlocks(ctx)
}

// Blocks lists the blocked buyers.
func (s *Shop) Blocks(ctx context.Context, request page.Request) (page.List[shopapi.Block], error) {
	blocks, err := stockapi.ListBlocks.Call(ctx, s.databases.Stock, request)
	return page.Map(blocks, blockOf), err
}

func blockOf(block stockapi.Block) shopapi.Block {
	return shopapi.Block{Buyer: block.Buyer, Blocked: block.Blocked, Actor: block.Actor, Reason: block.Reason, At: block.At}
}
