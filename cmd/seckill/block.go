package main

import (
	"context"

	"github.com/alecthomas/kong"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type buyerCommand struct {
	Block   buyerBlockCommand   `cmd:"" help:"Keep a buyer out of every sale. Their open entries lose, and their orders stay."`
	Unblock buyerBlockCommand   `cmd:"" help:"Lift a buyer's block."`
	Blocked buyerBlockedCommand `cmd:"" help:"List the blocked buyers."`
}

type buyerBlockCommand struct {
	Buyer string `arg:"" help:"The buyer's id."`
	change
}

func (c buyerBlockCommand) Run(ctx context.Context, parsed *kong.Context) error {
	route := shopapi.BlockBuyer
	if parsed.Selected().Name == "unblock" {
		route = shopapi.UnblockBuyer
	}
	return operate(ctx, c.because(), route, shopapi.BuyerPath{Buyer: c.Buyer}, shopcli.Printer.Block)
}

type buyerBlockedCommand struct {
	paging
	operator
}

func (c buyerBlockedCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.ListBlocks, c.page(), shopcli.Printer.Blocks)
}
