// Command coupons is a third service, with a database of its own, that takes part in each purchase
// whose metadata has a coupon. docs/branches.md describes the protocol.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/alecthomas/kong"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	barrier "seckill/barrier-sql"
)

//go:embed coupons.sql
var schema string

type config struct {
	Codes        []string `arg:"" optional:"" help:"Coupons to issue, unless they exist."`
	Listen       string   `default:"127.0.0.1:8090" help:"Address of the branch."`
	DSN          string   `required:"" env:"COUPONS_DSN" help:"The coupons' database, as user:password@tcp(host:3306)/name."`
	BranchSecret string   `required:"" env:"SECKILL_BRANCH_SECRET" help:"Checks each call's credential."`
	Previous     string   `env:"SECKILL_BRANCH_SECRET_PREVIOUS" help:"Also accepted, during a rotation."`
	API          string   `required:"" env:"SECKILL_URL" help:"The API, whose events say which orders have ended."`
	Token        string   `required:"" env:"SECKILL_OPERATOR_TOKEN" help:"Reads the events. A viewer's token will do."`
}

func main() {
	var c config
	kong.Parse(&c).FatalIfErrorf(c.serve(context.Background()))
}

func (c *config) serve(ctx context.Context) error {
	handler, err := c.open(ctx)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	fmt.Printf("Ready for: seckill serve --branch coupon=http://%s\n", listener.Addr())
	return (&http.Server{Handler: handler, ReadTimeout: 10 * time.Second}).Serve(listener)
}

// open creates the table, issues the codes, follows the events until ctx ends, and puts the branch behind its barrier.
func (c *config) open(ctx context.Context) (http.Handler, error) {
	db, err := gorm.Open(mysql.Open(c.DSN))
	if err == nil {
		err = db.Exec(schema).Error
	}
	for _, code := range c.Codes {
		if err == nil {
			err = db.Table("coupons").Clauses(clause.Insert{Modifier: "IGNORE"}).Create(map[string]any{"code": normal(code)}).Error
		}
	}
	if err != nil {
		return nil, err
	}
	go (&follower{db: db, api: c.API, token: c.Token}).run(ctx)
	guard, err := barrier.New(ctx, db, c.BranchSecret, c.Previous)
	return barrier.Handler(guard, branch), err
}
