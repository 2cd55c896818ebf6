package shop

import (
	"cmp"
	"context"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// SetBlock blocks a buyer or lifts their block. It succeeds only once every gate and the event log have the change.
// If it fails after the database has taken it, the relay delivers it to the gates.
func (s *Shop) SetBlock(ctx context.Context, block stockapi.Block) (shopapi.Block, error) {
	stored, err := stockapi.SetBlock.Call(ctx, s.databases.Stock, block)
	if err != nil {
		return shopapi.Block{}, err
	}
	stored.Buyer = block.Buyer
	undelivered := s.gates.Sales.DeliverBlocks(ctx)
	// The event has only the digest of the buyer's id, because an erasure does not rewrite the log.
	action := orderapi.Action{Type: orderapi.EventBuyerUnblocked, Cause: orderapi.Cause(block.Author), Data: map[string]string{"digest": stockapi.DigestOf(block.Buyer)}}
	if block.Blocked {
		action.Type = orderapi.EventBuyerBlocked
	}
	_, err = orderapi.RecordAction.Call(ctx, s.databases.Orders, action)
	return blockOf(stored), cmp.Or(undelivered, err)
}

// Blocks lists the blocked buyers.
func (s *Shop) Blocks(ctx context.Context, request page.Request) (page.List[shopapi.Block], error) {
	blocks, err := stockapi.ListBlocks.Call(ctx, s.databases.Stock, request)
	return page.Map(blocks, blockOf), err
}

func blockOf(block stockapi.Block) shopapi.Block {
	return shopapi.Block{Buyer: block.Buyer, Blocked: block.Blocked, Actor: block.Actor, Reason: block.Reason, At: block.At}
}
