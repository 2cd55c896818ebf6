package main

import (
	"context"

	"github.com/alecthomas/kong"

	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type saleCommand struct {
	Create    saleCreateCommand    `cmd:"" help:"Create a sale from flags, a JSON file or both. Safe to repeat."`
	List      saleListCommand      `cmd:"" help:"List sales, the unlisted ones too."`
	Show      saleShowCommand      `cmd:"" help:"Show a sale."`
	Edit      saleEditCommand      `cmd:"" help:"Change a sale's terms. Earlier purchases keep their price."`
	Delete    saleDeleteCommand    `cmd:"" help:"Delete a sale that nobody has bought from or entered."`
	Restock   saleRestockCommand   `cmd:"" help:"Add units to a sale."`
	Withdraw  saleRestockCommand   `cmd:"" help:"Take unsold units out of a sale."`
	Pause     saleSwitchCommand    `cmd:"" help:"Stop taking purchases for now."`
	Resume    saleSwitchCommand    `cmd:"" help:"Take purchases again."`
	Close     saleSwitchCommand    `cmd:"" help:"End a sale for good. Its orders can still be paid."`
	Extend    saleExtendCommand    `cmd:"" help:"Give all a sale's unpaid orders more time, as when the payment provider is down."`
	Stats     saleStatsCommand     `cmd:"" help:"Show a sale's live figures."`
	Purchases salePurchasesCommand `cmd:"" help:"List a buyer's purchases in a sale, queued and failed ones too."`
	Stuck     saleStuckCommand     `cmd:"" help:"List the queued purchases that make no progress, and why."`
	Fail      saleFailCommand      `cmd:"" help:"End a queued purchase as failed. Its units go back on sale."`
	Export    saleExportCommand    `cmd:"" help:"Write a sale's orders as CSV."`
}

type oneSale struct {
	Sale string `arg:"" help:"The sale's id."`
}

func (s oneSale) path() shopapi.SalePath { return shopapi.SalePath(s) }

type saleListCommand struct {
	paging
	operator
}

func (c saleListCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.ListAllSales, c.page(), shopcli.Printer.Sales)
}

type saleShowCommand struct {
	oneSale
	operator
}

func (c saleShowCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.GetSale, c.path(), shopcli.Printer.Sale)
}

type saleDeleteCommand struct {
	oneSale
	change
}

func (c saleDeleteCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.DeleteSale, c.path(), shopcli.Deleted[shopapi.Sale]("sale", c.Sale))
}

type saleSwitchCommand struct {
	oneSale
	change
}

func (c saleSwitchCommand) Run(ctx context.Context, parsed *kong.Context) error {
	return operate(ctx, c.because(), shopapi.Switches[parsed.Selected().Name], c.path(), shopcli.Printer.Sale)
}

type saleExtendCommand struct {
	oneSale
	deadline
	change
}

func (c saleExtendCommand) Run(ctx context.Context) error {
	c.timeout = wholeSaleTimeout
	return operate(ctx, c.because(), shopapi.ExtendSale, shopapi.ToSale[shopapi.Deadline]{Sale: c.Sale, Body: c.body()}, shopcli.Printer.Extended)
}

type saleStatsCommand struct {
	oneSale
	operator
}

func (c saleStatsCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.GetStats, c.path(), shopcli.Printer.Stats)
}

type salePurchasesCommand struct {
	oneSale
	Buyer string `required:"" help:"The buyer's id."`
	paging
	operator
}

func (c salePurchasesCommand) Run(ctx context.Context) error {
	query := shopapi.PurchasesQuery{SalePage: shopapi.SalePage{Sale: c.Sale, Request: c.page()}, Buyer: c.Buyer}
	return operate(ctx, c.operator, shopapi.ListPurchases, query, shopcli.Printer.Purchases)
}

type saleExportCommand struct {
	oneSale
	Status orderapi.Status `help:"Only orders that are unpaid, paid, cancelled, expired or refunded."`
	Output string          `short:"o" placeholder:"FILE" help:"Write to this file, which appears only once it is whole."`
	connection
}

func (c saleExportCommand) Run(ctx context.Context) error {
	shop, err := c.shop()
	if err != nil {
		return err
	}
	export, err := shop.Export(ctx, c.Sale, c.Status)
	if err != nil {
		return err
	}
	defer export.Close()
	return shopcli.SaveExport(c.Output, export)
}
