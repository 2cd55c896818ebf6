package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

const (
	operatorTimeout = 30 * time.Second
	// wholeSaleTimeout is a little longer than the API gives a call that goes through every row of a sale.
	wholeSaleTimeout = 11 * time.Minute
)

// operator is embedded by a command that makes one call of the operator API and prints the reply.
type operator struct {
	JSON bool `help:"Print the API's JSON instead of a table."`
	connection

	reason string
	// timeout replaces operatorTimeout.
	timeout time.Duration
}

func (o operator) printer() shopcli.Printer { return shopcli.Printer{Out: os.Stdout, JSON: o.JSON} }

// change is embedded in place of operator by a command that changes something.
type change struct {
	Reason string `help:"Why, for the event log."`
	operator
}

// because returns the operator who gives the reason.
func (c change) because() operator {
	c.reason = c.Reason
	return c.operator
}

// operate calls a route, and shows its reply.
func operate[In, Out any](ctx context.Context, o operator, route shopapi.Route[In, Out], in In, show func(shopcli.Printer, Out) error) error {
	reply, err := ask(ctx, o, route, in)
	if err != nil {
		return err
	}
	return show(o.printer(), reply)
}

func ask[In, Out any](ctx context.Context, o operator, route shopapi.Route[In, Out], in In) (none Out, _ error) {
	shop, err := o.shop()
	if err != nil {
		return none, err
	}
	shop.Reason = o.reason
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.timeout, operatorTimeout))
	defer cancel()
	return route.Call(ctx, shop, in)
}

type paging struct {
	Limit  int    `default:"50" help:"Most rows to print, up to 1000."`
	Cursor string `help:"Go on from where an earlier page ended."`
}

func (p paging) page() page.Request { return page.Request(p) }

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
