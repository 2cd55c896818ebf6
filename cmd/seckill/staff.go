package main

import (
	"context"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type staffCommand struct {
	Add    staffAddCommand    `cmd:"" help:"Add a member of staff, and print their token."`
	List   staffListCommand   `cmd:"" help:"List the staff."`
	Remove staffRemoveCommand `cmd:"" help:"Remove a member of staff. Their token and their console logins end at once."`
	Me     staffMeCommand     `cmd:"" help:"Show the name and role of the token in use."`
}

type staffAddCommand struct {
	Name string       `arg:"" help:"What the event log calls them."`
	Role shopapi.Role `required:"" help:"viewer reads; support also cancels, extends and refunds orders and blocks buyers; admin does everything."`
	change
}

func (c staffAddCommand) Run(ctx context.Context) error {
	request := shopapi.WithBody[shopapi.NewMember]{Body: shopapi.NewMember{Name: c.Name, Role: c.Role}}
	return operate(ctx, c.because(), shopapi.AddStaff, request, shopcli.Printer.Member)
}

type staffListCommand struct {
	paging
	operator
}

func (c staffListCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.ListStaff, c.page(), shopcli.Printer.Staff)
}

type staffRemoveCommand struct {
	Name string `arg:"" help:"The member's name."`
	change
}

func (c staffRemoveCommand) Run(ctx context.Context) error {
	return operate(ctx, c.because(), shopapi.RemoveStaff, shopapi.NamePath{Name: c.Name}, shopcli.Deleted[shopapi.Member]("member of staff", c.Name))
}

type staffMeCommand struct{ operator }

func (c staffMeCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.GetMe, shopapi.None{}, shopcli.Printer.Me)
}
