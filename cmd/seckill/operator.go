package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

const operatorTimeout = 30 * time.Second

// operator is embedded by a command that makes one call of the operator API and prints the reply.
type operator struct {
	JSON bool `help:"Print the API's JSON instead of a table."`
	connection
}

func (o operator) printer() shopcli.Printer { return shopcli.Printer{Out: os.Stdout, JSON: o.JSON} }

func operate[Reply any](ctx context.Context, o operator, show func(shopcli.Printer, Reply) error,
	call func(context.Context, shopapi.Client) (Reply, error),
) error {
	shop, err := o.shop()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, operatorTimeout)
	defer cancel()
	reply, err := call(ctx, shop)
	if err != nil {
		return err
	}
	return show(o.printer(), reply)
}

type paging struct {
	Limit  int    `default:"50" help:"Most rows to print, up to 1000."`
	Cursor string `help:"Go on from where an earlier page ended."`
}

func (p paging) page() page.Request { return page.Request{Limit: p.Limit, Cursor: p.Cursor} }

// whole is a decimal number. Kong's own integers would read 0100 as 64.
type whole int64

func (w *whole) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return errors.New("must be a whole number in digits only; money is in minor units, so 19.99 is 1999")
	}
	*w = whole(parsed)
	return nil
}

func (w *whole) int() *int {
	if w == nil {
		return nil
	}
	return new(int(*w))
}

// moment is a time with its zone.
type moment time.Time

func (m *moment) UnmarshalText(text []byte) error {
	parsed, err := shopapi.ParseTime(string(text))
	*m = moment(parsed)
	return err
}
