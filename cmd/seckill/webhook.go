package main

import (
	"context"
	"time"

	"github.com/alecthomas/kong"

	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type webhookCommand struct {
	Put    webhookPutCommand    `cmd:"" help:"Create a webhook and print its secret, or change its URL and types."`
	List   webhookListCommand   `cmd:"" help:"List webhooks, with how their deliveries are going."`
	Show   webhookShowCommand   `cmd:"" help:"Show a webhook."`
	Rotate webhookActionCommand `cmd:"" help:"Give a webhook a new secret. For a day, the old one signs too."`
	Replay webhookReplayCommand `cmd:"" help:"Send a webhook its events again, from a point in time."`
	Delete webhookActionCommand `cmd:"" help:"Delete a webhook."`
}

type oneWebhook struct {
	Name string `arg:"" help:"The webhook's name."`
}

type webhookPutCommand struct {
	oneWebhook
	// The connection has a flag named url.
	Endpoint string               `arg:"" help:"The URL to which events are posted."`
	Types    []orderapi.EventType `help:"Only these types, like order.paid,order.refunded. By default, all."`
	change
}

func (c webhookPutCommand) Run(ctx context.Context) error {
	request := shopapi.WebhookRequest{Name: c.Name, Body: shopapi.NewWebhook{URL: c.Endpoint, Types: c.Types}}
	return operate(ctx, c.because(), shopapi.PutWebhook, request, shopcli.Printer.Webhook)
}

type webhookListCommand struct {
	paging
	operator
}

func (c webhookListCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.ListWebhooks, c.page(), shopcli.Printer.Webhooks)
}

type webhookShowCommand struct {
	oneWebhook
	operator
}

func (c webhookShowCommand) Run(ctx context.Context) error {
	return operate(ctx, c.operator, shopapi.GetWebhook, shopapi.NamePath(c.oneWebhook), shopcli.Printer.Webhook)
}

type webhookActionCommand struct {
	oneWebhook
	change
}

func (c webhookActionCommand) Run(ctx context.Context, parsed *kong.Context) error {
	if parsed.Selected().Name == "rotate" {
		return operate(ctx, c.because(), shopapi.RotateWebhook, shopapi.NamePath(c.oneWebhook), shopcli.Printer.Webhook)
	}
	return operate(ctx, c.because(), shopapi.DeleteWebhook, shopapi.NamePath(c.oneWebhook), shopcli.Deleted[shopapi.Webhook]("webhook", c.Name))
}

type webhookReplayCommand struct {
	oneWebhook
	From moment `required:"" placeholder:"TIME" help:"Like 2030-11-11T20:00:00+08:00."`
	change
}

func (c webhookReplayCommand) Run(ctx context.Context) error {
	request := shopapi.ReplayRequest{Name: c.Name, Body: shopapi.Replay{From: time.Time(c.From)}}
	return operate(ctx, c.because(), shopapi.ReplayWebhook, request, shopcli.Printer.Webhook)
}
