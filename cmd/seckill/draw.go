package main

import (
	"context"
	"os"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type drawCommand struct {
	Verify drawVerifyCommand `cmd:"" help:"Work a draw out again from its public data. It needs no token. Exits 0 if the result is right."`
	List   drawListCommand   `cmd:"" help:"List a drawn sale's entries in rank order."`
	Entry  drawEntryCommand  `cmd:"" help:"Show a buyer's entry, and their place."`
}

type drawVerifyCommand struct {
	oneSale
	Commitment string `help:"The commitment that you saw before the draw. Without it, the one that the sale shows now is trusted."`
	Ticket     string `help:"Your own ticket, which must be in the list."`
	JSON       bool   `help:"Print JSON instead of a table."`
	URL        string `env:"SECKILL_URL" group:"Connection" help:"The API."`
	localStack
}

func (c drawVerifyCommand) Run(ctx context.Context) error {
	url, err := c.setting("SECKILL_URL", c.URL)
	if err != nil {
		return err
	}
	verified, err := shopcli.VerifyDraw(ctx, shopapi.Client{URL: url}, c.Sale, c.Commitment, c.Ticket)
	if err != nil {
		return err
	}
	return shopcli.Printer{Out: os.Stdout, JSON: c.JSON}.VerifiedDraw(verified)
}

type drawListCommand struct {
	oneSale
	paging
	operator
}

func (c drawListCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.ListDraw, shopapi.SalePage{Sale: c.Sale, Request: c.page()}, shopcli.Printer.Results)
}

type drawEntryCommand struct {
	oneSale
	Buyer string `arg:"" help:"The buyer's id."`
	operator
}

func (c drawEntryCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.GetEntry, shopapi.EntryPath{Sale: c.Sale, Buyer: c.Buyer}, shopcli.Printer.Entry)
}
