package main

import (
	"context"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type saleStuckCommand struct {
	oneSale
	paging
	operator
}

func (c saleStuckCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.ListStuck, shopapi.SalePage{Sale: c.Sale, Request: c.page()}, shopcli.Printer.Stuck)
}

type saleFailCommand struct {
	oneSale
	Purchase string `arg:"" help:"The purchase's id."`
	change
}

func (c saleFailCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.FailPurchase, shopapi.PurchasePath{Sale: c.Sale, ID: c.Purchase}, shopcli.Printer.Purchase)
}
