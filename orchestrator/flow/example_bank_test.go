package flow_test

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/orchestrator/flow"
	"seckill/stack/stacktest"
)

// bank is a service with one account, for the examples.
type bank struct {
	db    *gorm.DB
	guard *barrier.Guard
	mux   *http.ServeMux
	url   string
	close func()
}

type account struct{ ID, Balance int }

func deposit(tx *gorm.DB, call barrier.Call[int]) error {
	return tx.Model(&account{ID: 1}).Update("balance", gorm.Expr("balance + ?", call.Payload)).Error
}

func withdraw(tx *gorm.DB, call barrier.Call[int]) error {
	taken := tx.Model(&account{ID: 1}).Where("balance >= ?", call.Payload).Update("balance", gorm.Expr("balance - ?", call.Payload))
	if taken.Error == nil && taken.RowsAffected == 0 {
		return barrier.Refuse("insufficient_funds")
	}
	return taken.Error
}

func twoBanks() (flows *flow.Client, east, west bank) {
	flows = flow.New(flow.Config{DTM: stacktest.PackageStack(stacktest.InExample{}).DTM, BranchSecret: branchSecret})
	return flows, openBank(flows), openBank(flows)
}

func openBank(flows *flow.Client) bank {
	db, err := gorm.Open(mysql.Open(stacktest.Database(stacktest.InExample{})))
	check(err)
	check(db.AutoMigrate(&account{}))
	check(db.Create(&account{ID: 1, Balance: 100}).Error)
	guard, err := barrier.New(context.Background(), db, branchSecret)
	check(err)
	stop, err := guard.EnableGlobal(context.Background(), flows)
	check(err)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	return bank{db: db, guard: guard, mux: mux, url: server.URL, close: func() { stop(); server.Close() }}
}

func (b bank) mount(name string, handler http.Handler) (url string) {
	b.mux.Handle("/"+name, handler)
	return b.url + "/" + name
}

func (b bank) serve(name string, branch barrier.Branch[int]) flow.Branch[int] {
	return flow.Branch[int]{Name: name, URL: b.mount(name, barrier.Handler(b.guard, branch))}
}

func (b bank) balance() int {
	var only account
	check(b.db.First(&only).Error)
	return only.Balance
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
