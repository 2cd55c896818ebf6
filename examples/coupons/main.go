// Command coupons is a third service, with a database of its own, that takes part in each purchase
// whose metadata has a coupon. docs/branches.md describes the protocol.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/alecthomas/kong"

	barrier "seckill/barrier-sql"
	"seckill/internal/sqldb"
)

//go:embed migrations
var migrations embed.FS

type config struct {
	Codes        []string `arg:"" optional:"" help:"Coupons to issue, unless they exist."`
	Listen       string   `default:"127.0.0.1:8090" help:"Address of the branch."`
	DSN          string   `required:"" env:"COUPONS_DSN" help:"The coupons' database, as user:password@tcp(host:3306)/name."`
	BranchSecret string   `required:"" env:"SECKILL_BRANCH_SECRET" help:"Checks each call's credential."`
}

func main() {
	var c config
	kong.Parse(&c).FatalIfErrorf(c.serve(context.Background()))
}

func (c *config) serve(ctx context.Context) error {
	handler, closeDB, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer closeDB()
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	fmt.Printf("Ready for: seckill serve --branch coupon=http://%s\n", listener.Addr())
	return (&http.Server{Handler: handler, ReadTimeout: 10 * time.Second}).Serve(listener)
}

// open creates the tables, issues the codes and puts the branch behind its barrier.
func (c *config) open(ctx context.Context) (_ http.Handler, closeDB func(), err error) {
	db, err := sqldb.Open(c.DSN, nil)
	if err != nil {
		return nil, nil, err
	}
	err = sqldb.Migrate(ctx, db, migrations, "migrations")
	for _, code := range c.Codes {
		if err == nil {
			err = db.Exec("INSERT INTO coupons (code) VALUES (?) ON DUPLICATE KEY UPDATE code = code", normal(code)).Error
		}
	}
	var guard *barrier.Guard
	if err == nil {
		guard, err = barrier.New(ctx, db, c.BranchSecret)
	}
	if err != nil {
		return nil, nil, errors.Join(err, sqldb.Close(db))
	}
	return barrier.Handler(guard, branch), func() { _ = sqldb.Close(db) }, nil
}
