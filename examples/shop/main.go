// Command shop is a small storefront on a throw-away seckill. docs/shop-guide.md explains each call that it makes.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"seckill/stack/rig"
)

type config struct {
	Seckill  string        `default:"bin/seckill" type:"existingfile" help:"The seckill program."`
	Port     int           `default:"8070" help:"The shop's port. It listens on this machine only, because its login asks for no password."`
	StartsIn time.Duration `default:"30s" help:"How long until the shoes go on sale to those who are not members."`
	DrawIn   time.Duration `default:"2m" help:"How long until the jackets are drawn."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var c config
	kong.Parse(&c).FatalIfErrorf(c.run(ctx))
}

func (c *config) run(ctx context.Context) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", c.Port))
	if err != nil {
		return fmt.Errorf("choose another --port: %w", err)
	}
	defer listener.Close()
	fmt.Println("Starting MariaDB, Redis and seckill...")
	stack, err := rig.Start(ctx, rig.Options{Binary: c.Seckill, Small: true})
	if err != nil {
		return err
	}
	defer stack.Close()
	if err := createSales(ctx, stack.Operator, c.StartsIn, c.DrawIn); err != nil {
		return err
	}
	handler, err := storefront{payments: stack.Payments, jwtSecret: stack.JWTSecret}.handler()
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	fmt.Printf("Open http://%s. Ctrl-C stops the shop and removes its data.\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
