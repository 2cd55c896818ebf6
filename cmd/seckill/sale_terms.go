package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type saleCreateCommand struct {
	Sale             string     `arg:"" help:"The new sale's id: letters, digits and _ . -"`
	File             string     `short:"f" placeholder:"FILE" help:"JSON with the API's fields, or - for standard input. Flags override it."`
	Name             string     `help:"What buyers see. Required."`
	Stock            *whole     `placeholder:"UNITS" help:"Units for sale. Required, unless it has variants."`
	Price            *whole     `placeholder:"AMOUNT" help:"Price of a unit in minor units: 1999 for 19.99. Required."`
	SKU              string     `help:"The shop's own id of the product."`
	Currency         string     `placeholder:"USD" help:"An ISO 4217 code."`
	PerBuyerLimit    *whole     `placeholder:"1" help:"Most units for one buyer."`
	StartsAt         *moment    `placeholder:"TIME" help:"Like 2030-11-11T20:00:00+08:00; by default, now."`
	EndsAt           *moment    `placeholder:"TIME" help:"By default, never."`
	PayWithinSeconds *whole     `placeholder:"600" help:"Time to pay before an order expires."`
	Mode             batch.Mode `placeholder:"saga" help:"saga or tcc."`
	Branches         []string   `placeholder:"KEY" help:"Added branches that each purchase must pass, whatever its metadata."`
	dropTerms
	change
}

func (c saleCreateCommand) Run(ctx context.Context) error {
	flags := shopapi.NewSale{
		Name: c.Name, Stock: (*int64)(c.Stock), Price: (*int64)(c.Price), SKU: c.SKU, Currency: c.Currency,
		PerBuyerLimit: c.PerBuyerLimit.int(), StartsAt: (*time.Time)(c.StartsAt), EndsAt: (*time.Time)(c.EndsAt),
		PayWithinSeconds: c.PayWithinSeconds.int(), Mode: c.Mode, Branches: c.Branches,
	}
	if err := c.addTo(&flags); err != nil {
		return err
	}
	terms, err := shopcli.ReadSale(c.File, flags)
	if err != nil {
		return err
	}
	return operate(ctx, c.because(), shopapi.CreateSale, shopapi.ToSale[shopapi.NewSale]{Sale: c.Sale, Body: terms}, shopcli.Printer.Sale)
}

type saleEditCommand struct {
	oneSale
	Name     *string `help:"What buyers see."`
	Price    *whole  `placeholder:"AMOUNT" help:"Price of a unit in minor units: 1999 for 19.99."`
	StartsAt *moment `placeholder:"TIME" help:"Like 2030-11-11T20:00:00+08:00."`
	EndsAt   *moment `placeholder:"TIME" xor:"end" help:"When the sale ends."`
	NoEnd    bool    `xor:"end" help:"Remove the sale's end."`

	PerBuyerLimit    *whole `placeholder:"UNITS" help:"Most units for one buyer. A lower limit takes no order away."`
	PayWithinSeconds *whole `placeholder:"SECONDS" help:"Time to pay, for later purchases."`

	Stock      *whole      `group:"Until the first purchase" placeholder:"UNITS" help:"Units for sale. After that, restock or withdraw."`
	SKU        *string     `group:"Until the first purchase" help:"The shop's own id of the product."`
	Currency   *string     `group:"Until the first purchase" help:"An ISO 4217 code."`
	Mode       *batch.Mode `group:"Until the first purchase" help:"saga or tcc."`
	Branches   []string    `group:"Until the first purchase" placeholder:"KEY" xor:"branches" help:"Added branches that each purchase must pass."`
	NoBranches bool        `group:"Until the first purchase" xor:"branches" help:"Require no added branch."`
	dropEdit
	change
}

func (c saleEditCommand) Run(ctx context.Context) error {
	edit := shopapi.SaleEdit{
		Name: c.Name, Price: (*int64)(c.Price), StartsAt: (*time.Time)(c.StartsAt),
		EndsAt:        shopapi.End{Set: c.NoEnd || c.EndsAt != nil, At: (*time.Time)(c.EndsAt)},
		PerBuyerLimit: c.PerBuyerLimit.int(), PayWithinSeconds: c.PayWithinSeconds.int(),
		Stock: (*int64)(c.Stock), SKU: c.SKU, Currency: c.Currency, Mode: c.Mode,
	}
	if c.NoBranches || c.Branches != nil {
		edit.Branches = &c.Branches
	}
	if err := c.addTo(&edit); err != nil {
		return err
	}
	if edit == (shopapi.SaleEdit{}) {
		return errors.New("give at least one term to change; --help lists them")
	}
	return operate(ctx, c.because(), shopapi.EditSale, shopapi.ToSale[shopapi.SaleEdit]{Sale: c.Sale, Body: edit}, shopcli.Printer.Sale)
}

type saleRestockCommand struct {
	oneSale
	Units   whole  `arg:"" help:"How many units."`
	Variant string `help:"Which variant, if the sale has any."`
	Key     string `help:"An idempotency key: commands with the same key count once. By default, a new one."`
	change
}

func (c saleRestockCommand) Run(ctx context.Context, parsed *kong.Context) error {
	units, key := int64(c.Units), cmp.Or(c.Key, rand.Text())
	if units <= 0 {
		return errors.New("<units> must be above 0: restock adds them, and withdraw takes them out")
	}
	if parsed.Selected().Name == "withdraw" {
		units = -units
	}
	if _, err := c.shop(); err != nil { // nothing has been sent, so this error needs no key
		return err
	}
	sale, err := ask(ctx, c.because(), shopapi.RestockSale, shopapi.RestockRequest{Sale: c.Sale, Key: shopapi.Key(key), Body: shopapi.Restock{Units: units, Variant: c.Variant}})
	if err == nil {
		return c.printer().Sale(sale)
	}
	if refusal, refused := errors.AsType[*problem.Error](err); !refused || refusal.Code == problem.Unavailable {
		return fmt.Errorf("%w; it may have been applied, so repeat it with --key %s", err, key)
	}
	return err
}
