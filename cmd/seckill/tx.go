package main

import (
	"context"
	"errors"
	"os"
	"time"

	"seckill/console/txcli"
	"seckill/orchestrator/dtmapi"
)

type txCommand struct {
	List  txListCommand  `cmd:"" help:"List global transactions: the stuck ones, then the newest."`
	Show  txShowCommand  `cmd:"" help:"Show a transaction's steps, barrier rows and purchases."`
	Retry txRetryCommand `cmd:"" help:"Retry one unfinished transaction now, or all of them."`
	Stop  txStopCommand  `cmd:"" help:"Force-stop a transaction. It undoes nothing, and asks first."`
}

type txFlags struct {
	JSON bool `help:"Print JSON instead of tables."`
	connection
}

// txChange is embedded in place of txFlags by a command that changes something.
type txChange struct {
	Reason string `help:"Why, for the event log."`
	txFlags
}

func (c txChange) run(command func(txcli.Terminal) error) error {
	return c.txFlags.run(func(t txcli.Terminal) error {
		t.Shop.Reason = c.Reason
		return command(t)
	})
}

func (f txFlags) run(command func(txcli.Terminal) error) error {
	dtm, err := f.dtm()
	if err != nil {
		return err
	}
	shop, _ := f.shop() // only the barrier rows and the event log need the API, and each command says what it does without
	return command(txcli.Terminal{DTM: dtm, Shop: shop, In: os.Stdin, Out: os.Stdout, Prompt: os.Stderr, JSON: f.JSON})
}

type txListCommand struct {
	Status dtmapi.Status `help:"Only those that are stuck, prepared, submitted, aborting, succeed or failed."`
	Type   string        `help:"Only those of this type: saga, tcc, msg, xa or workflow."`
	Since  time.Duration `xor:"from" placeholder:"15m" help:"Only those started this recently."`
	From   moment        `xor:"from" placeholder:"TIME" help:"Only those started since, like 2030-11-11T20:00:00+08:00."`
	Until  moment        `placeholder:"TIME" help:"Only those started by then."`
	paging
	txFlags
}

func (c txListCommand) Run(ctx context.Context) error {
	filter := dtmapi.Filter{Status: c.Status, Type: c.Type, From: time.Time(c.From), Until: time.Time(c.Until), Position: c.Cursor, Limit: c.Limit}
	if c.Since != 0 {
		filter.From = time.Now().Add(-c.Since)
	}
	return c.run(func(t txcli.Terminal) error { return t.List(ctx, filter) })
}

type txShowCommand struct {
	GID string `arg:"" name:"gid" help:"The transaction's gid."`
	txFlags
}

func (c txShowCommand) Run(ctx context.Context) error {
	return c.run(func(t txcli.Terminal) error { return t.Show(ctx, c.GID) })
}

type txRetryCommand struct {
	GID string `arg:"" name:"gid" optional:"" help:"The transaction's gid."`
	All bool   `help:"Retry every unfinished transaction."`
	txChange
}

func (c txRetryCommand) Run(ctx context.Context) error {
	if c.All == (c.GID != "") {
		return errors.New("give either a gid or --all")
	}
	if c.All {
		return c.run(func(t txcli.Terminal) error { return t.RetryAll(ctx) })
	}
	return c.run(func(t txcli.Terminal) error { return t.Retry(ctx, c.GID) })
}

type txStopCommand struct {
	GID string `arg:"" name:"gid" help:"The transaction's gid."`
	Yes bool   `short:"y" help:"Do not ask."`
	txChange
}

func (c txStopCommand) Run(ctx context.Context) error {
	return c.run(func(t txcli.Terminal) error { return t.Stop(ctx, c.GID, c.Yes) })
}
