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
	Erase   buyerEraseCommand   `cmd:"" help:"Replace a buyer's id with a pseudonym everywhere, and drop their addresses and metadata. It cannot be undone."`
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

type buyerEraseCommand struct {
	Buyer string `arg:"" help:"The buyer's id."`
	change
}

func (c buyerEraseCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.EraseBuyer, shopapi.BuyerPath{Buyer: c.Buyer}, shopcli.Printer.Erasure)
}
