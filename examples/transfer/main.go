// Command transfer moves money between two banks, each with a database of its own, as a saga.
// Both banks and their caller share this process only to keep the example short.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

// Transfer is the payload that both banks get.
type Transfer struct {
	From, To string
	Amount   uint32
}

// Account is a row in either bank.
type Account struct {
	Owner   string `gorm:"primaryKey;size:64"`
	Balance int64
}

// add changes a balance in one statement, so that concurrent transfers cannot overdraw it.
func add(tx *gorm.DB, owner string, amount int64, otherwise string) error {
	changed := tx.Model(&Account{}).Where("owner = ? AND balance + ? >= 0", owner, amount).Update("balance", gorm.Expr("balance + ?", amount))
	if changed.Error == nil && changed.RowsAffected == 0 {
		return barrier.Refuse(otherwise)
	}
	return changed.Error
}

// The first bank takes the money, and says how it gives it back.
var debit = barrier.Branch[Transfer]{
	Do: func(tx *gorm.DB, call barrier.Call[Transfer]) error {
		return add(tx, call.Payload.From, -int64(call.Payload.Amount), "insufficient_funds")
	},
	Undo: func(tx *gorm.DB, call barrier.Call[Transfer]) error {
		return add(tx, call.Payload.From, int64(call.Payload.Amount), "no_such_account")
	},
}

// The second bank needs no Undo: it is the last step, so nothing after it can refuse.
var credit = barrier.Branch[Transfer]{
	Do: func(tx *gorm.DB, call barrier.Call[Transfer]) error {
		return add(tx, call.Payload.To, int64(call.Payload.Amount), "no_such_account")
	},
}

// openBank gives a bank its table and one customer, and serves its branch behind the barrier.
func openBank(ctx context.Context, dsn, customer string, branch barrier.Branch[Transfer]) http.Handler {
	db := must(gorm.Open(mysql.Open(dsn)))
	must(db, db.AutoMigrate(&Account{}))
	must(db, db.Attrs(Account{Balance: 100}).FirstOrCreate(&Account{}, Account{Owner: customer}).Error)
	return barrier.Handler(must(barrier.New(ctx, db, os.Getenv("SECKILL_BRANCH_SECRET"))), branch)
}

func run(ctx context.Context, listener net.Listener, gid string, transfer Transfer) (flow.Outcome, error) {
	banks := http.NewServeMux()
	banks.Handle("/debit", openBank(ctx, os.Getenv("EAST_DSN"), "ann", debit))
	banks.Handle("/credit", openBank(ctx, os.Getenv("WEST_DSN"), "bo", credit))
	server := &http.Server{Handler: banks, ReadTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	flows := flow.New(flow.Config{
		DTM:          dtmapi.Client{URL: os.Getenv("SECKILL_DTM_URL"), Token: os.Getenv("SECKILL_DTM_TOKEN")},
		BranchSecret: os.Getenv("SECKILL_BRANCH_SECRET"),
	})
	east := flow.Branch[Transfer]{Name: "debit", URL: "http://" + listener.Addr().String() + "/debit"}
	west := flow.Branch[Transfer]{Name: "credit", URL: "http://" + listener.Addr().String() + "/credit"}
	return flows.Run(ctx, gid, flow.Saga(east.With(transfer), west.With(transfer)))
}

func main() {
	to, amount := flag.String("to", "bo", "who gets Ann's money"), flag.Int("amount", 30, "how much, from 1 to 1000000")
	gid := flag.String("gid", "", "the transaction's name; by default a new one")
	listen := flag.String("listen", "127.0.0.1:8091", "where the orchestrator reaches the banks")
	flag.Parse()
	if *amount < 1 || *amount > 1_000_000 || os.Getenv("EAST_DSN") == "" || os.Getenv("WEST_DSN") == "" {
		log.Fatal("EAST_DSN and WEST_DSN must name two databases, and -amount must be from 1 to 1000000")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	*gid = cmp.Or(*gid, "transfer-"+rand.Text()[:8])
	fmt.Println(*gid, must(run(ctx, must(net.Listen("tcp", *listen)), *gid, Transfer{From: "ann", To: *to, Amount: uint32(*amount)})))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
