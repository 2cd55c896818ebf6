// Command flashsale is the program of the usual flash-sale tutorial: it lowers a count in one service and
// saves an order in another, under one AT or XA transaction. buy.go has the caller, and services.go the two
// services. They share this process only to keep the example short.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	barrier "seckill/barrier-sql"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

const course, seats = 1, 3

func main() {
	listen := flag.String("listen", "127.0.0.1:8092", "where the orchestrator reaches the services")
	flag.Parse()
	if err := run(*listen, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(address string, buyers []string) error {
	if len(buyers) == 0 {
		return errors.New("name the buyers: flashsale ann bo ann")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	s, err := open(ctx, listener)
	for _, buyer := range buyers {
		var outcome flow.Outcome
		if err == nil {
			outcome, err = s.buy(ctx, course, buyer)
		}
		if err == nil {
			fmt.Printf("%s (%s): %s\n", buyer, pattern, outcome)
		}
	}
	return err
}

// open starts both services, until ctx ends, and returns their caller.
func open(ctx context.Context, listener net.Listener) (shop, error) {
	address := "http://" + listener.Addr().String()
	s := shop{
		flows: flow.New(flow.Config{
			DTM:          dtmapi.Client{URL: os.Getenv("SECKILL_DTM_URL"), Token: os.Getenv("SECKILL_DTM_TOKEN")},
			BranchSecret: os.Getenv("SECKILL_BRANCH_SECRET"),
		}),
		stock:  flow.Branch[int]{Name: "stock", URL: address + "/stock"},
		orders: flow.Branch[Order]{Name: "orders", URL: address + "/orders"},
	}
	stockDB, stockGuard, stockErr := s.openDatabase(ctx, "COURSES_DSN", &Course{})
	_, orderGuard, orderErr := s.openDatabase(ctx, "ORDERS_DSN", &Order{})
	if err := errors.Join(stockErr, orderErr); err != nil {
		return s, err
	}
	services := http.NewServeMux()
	services.Handle("/stock", barrier.Handler(stockGuard, barrier.Branch[int]{Do: reduceSeats}))
	services.Handle("/orders", barrier.Handler(orderGuard, barrier.Branch[Order]{Do: saveOrder}))
	server := &http.Server{Handler: services, ReadTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return s, stockDB.Attrs(Course{Seats: seats}).FirstOrCreate(&Course{}, Course{ID: course}).Error
}

func (s shop) openDatabase(ctx context.Context, variable string, model any) (*gorm.DB, *barrier.Guard, error) {
	if os.Getenv(variable) == "" {
		return nil, nil, fmt.Errorf("%s must name a database", variable)
	}
	db, err := gorm.Open(mysql.Open(os.Getenv(variable)), &gorm.Config{TranslateError: true, Logger: logger.Discard})
	if err == nil {
		err = db.AutoMigrate(model)
	}
	if err != nil {
		return nil, nil, err
	}
	guard, err := barrier.New(ctx, db, os.Getenv("SECKILL_BRANCH_SECRET"))
	if err != nil {
		return nil, nil, err
	}
	stop, err := guard.EnableGlobal(ctx, s.flows)
	if err == nil {
		context.AfterFunc(ctx, stop)
	}
	return db, guard, err
}
