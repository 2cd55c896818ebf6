package main

import (
	"context"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type orderFailedCommand struct {
	Buyer string `xor:"whose" required:"" help:"The buyer's id."`
	ID    string `xor:"whose" required:"" help:"A purchase's id, in place of --buyer."`
	paging
	operator
}

func (c orderFailedCommand) Run(ctx context.Context) error {
	query := shopapi.FailedQuery{Buyer: c.Buyer, ID: c.ID, Request: c.page()}
	return operate(ctx, c.operator, shopapi.ListFailedPurchases, query, shopcli.Printer.FailedPurchases)
}
