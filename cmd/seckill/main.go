// Command seckill runs a flash-sale system, and the tools to operate and study it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands has one line for each command. A command is a struct of flags with a Run method, in a file of its own.
type commands struct {
	Demo demoCommand `cmd:"" help:"Watch a crowd buy a limited stock on a throw-away stack. Exits 0 if the audit is clean."`

	Serve serveCommand `cmd:"" help:"Run every role, or those named. With no addresses set, also run a private MariaDB and Redis."`
	Env   envCommand   `cmd:"" help:"Print a running local stack's settings as export lines."`
	Token tokenCommand `cmd:"" help:"Print a buyer's JWT."`

	Sale    saleCommand    `cmd:"" help:"Create, change, watch and export sales."`
	Draw    drawCommand    `cmd:"" help:"Check a draw, and look up its entries."`
	Buyer   buyerCommand   `cmd:"" help:"Block buyers."`
	Order   orderCommand   `cmd:"" help:"Find, cancel, extend and refund orders."`
	Payment paymentCommand `cmd:"" help:"Report payments, and settle the refunds that are due."`
	Event   eventCommand   `cmd:"" help:"Read the log of what has happened, and who did it."`
	Webhook webhookCommand `cmd:"" help:"Have events sent to other systems."`
	Staff   staffCommand   `cmd:"" help:"Give people tokens of their own, with roles."`
	Audit   auditCommand   `cmd:"" help:"Compare a sale's gate and both databases. Exits 0 if consistent, 1 if not, 2 if it cannot tell yet."`
	Tx      txCommand      `cmd:"" help:"List, show, retry and force-stop global transactions."`

	Lab   labCommand   `cmd:"" help:"Study consistency on a throw-away stack: experiments and the fault run."`
	Bench benchCommand `cmd:"" help:"Time the features on throw-away stacks, and audit what was sold."`

	Version versionCommand `cmd:"" help:"Print the version."`
}

// exitCode is the error of a command that has said all there is to say, and only sets the exit status.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit status ", int(e)) }

func main() {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restoreSignals) // a second Ctrl-C ends the program at once
	unsetEmptyVariables()
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(&commands{},
		kong.Name("seckill"),
		kong.Description("Sells a limited stock to a crowd, and never loses, doubles or oversells an order."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)))
	err := command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	command.FatalIfErrorf(err)
}

// unsetEmptyVariables makes SECKILL_BATCH= mean the default, as it does in an env file with a value left out.
func unsetEmptyVariables() {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value == "" && strings.HasPrefix(name, "SECKILL_") {
			_ = os.Unsetenv(name)
		}
	}
}
