// Package ordersvc is the order service. It alone opens the order database: orders, their payments and refunds,
// and the event log with its webhooks.
package ordersvc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/salebranch"
	"seckill/internal/secret"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/internal/orders"
	"seckill/order-svc/internal/staff"
	"seckill/order-svc/internal/webhooks"
	"seckill/order-svc/orderapi"
)

// Config is everything that the order role needs.
type Config struct {
	DSN string
	// Token guards the calls of orderapi and the branch. BranchSecret opens the branch only to transactions that version 0.1 stored.
	Token        secret.Pair
	BranchSecret secret.Pair
}

// Service is an open order service.
type Service struct {
	config   Config
	db       *gorm.DB
	log      *events.Log
	store    *orders.Store
	staff    *staff.Store
	webhooks *webhooks.Webhooks
	barrier  *salebranch.Guard
}

// Open connects to the order database and migrates it.
func Open(ctx context.Context, config Config) (*Service, error) {
	db, err := sqldb.Open(config.DSN)
	if err != nil {
		return nil, fmt.Errorf("order database: %w", err)
	}
	service := &Service{config: config, db: db}
	if service.log, err = events.Open(ctx, db); err == nil {
		service.store, err = orders.Open(ctx, db, service.log)
	}
	if err == nil {
		service.staff, err = staff.Open(ctx, db)
	}
	if err == nil {
		service.webhooks, err = webhooks.Open(ctx, db, service.log, service.store.Render)
	}
	if err == nil {
		service.barrier, err = salebranch.Open(ctx, config.DSN, config.Token, config.BranchSecret)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("order database: %w", err), sqldb.Close(db))
	}
	return service, nil
}

// Branch is the service's part in a global transaction, without its barrier.
func Branch() salebranch.Branch {
	return salebranch.Branch{Do: orders.Create, Confirm: orders.Confirm, Undo: orders.Remove}
}

// Handler answers the branch and every call of orderapi.
func (s *Service) Handler() http.Handler {
	calls := http.NewServeMux()
	orderapi.GetOrder.Serve(calls, s.store.Get)
	orderapi.ListFewOrders.Serve(calls, s.store.ListFew)
	orderapi.ListOrders.Serve(calls, s.store.List)
	orderapi.Export.Serve(calls, s.store.Export)
	orderapi.Existing.Serve(calls, s.store.Existing)
	orderapi.Lines.Serve(calls, s.store.Lines)
	orderapi.Cancel.Serve(calls, s.store.Cancel)
	orderapi.Refund.Serve(calls, s.store.Refund)
	orderapi.Pay.Serve(calls, s.store.Pay)
	orderapi.ListPayments.Serve(calls, s.store.ListPayments)
	orderapi.SettleRefund.Serve(calls, s.store.SettleRefund)
	orderapi.ListEarlyPayments.Serve(calls, s.store.ListEarlyPayments)
	orderapi.JudgeEarlyPayments.Serve(calls, s.store.JudgeEarlyPayments)
	orderapi.ReportRefund.Serve(calls, s.store.ReportRefund)
	orderapi.SaleTakings.Serve(calls, s.store.SaleTakings)
	orderapi.Extend.Serve(calls, s.store.Extend)
	orderapi.ExtendSome.Serve(calls, s.store.ExtendSome)
	orderapi.ListEvents.ServeText(calls, s.store.ListEvents)
	orderapi.RecordSaleEvent.Serve(calls, s.log.RecordSale)
	orderapi.RecordAction.Serve(calls, s.log.RecordAction)
	orderapi.Due.Serve(calls, s.store.Due)
	orderapi.UndeliveredUnits.Serve(calls, s.store.UndeliveredUnits)
	orderapi.Clear.Serve(calls, s.store.Clear)
	orderapi.FindLines.Serve(calls, s.store.FindLines)
	orderapi.Counts.Serve(calls, s.store.Counts)
	orderapi.CheckCounts.Serve(calls, s.store.CheckCounts)
	orderapi.Recount.Serve(calls, s.store.Recount)
	orderapi.Restore.Serve(calls, s.store.Restore)
	orderapi.DropPending.Serve(calls, s.store.DropPending)
	orderapi.LiftDeadlines.Serve(calls, s.store.LiftDeadlines)
	orderapi.BeginErasure.Serve(calls, s.store.BeginErasure)
	orderapi.ListErasures.Serve(calls, s.store.ListErasures)
	orderapi.IsAtRest.Serve(calls, s.store.IsAtRest)
	orderapi.RenameOrders.Serve(calls, s.store.RenameOrders)
	orderapi.EndErasure.Serve(calls, s.store.EndErasure)
	s.staff.Serve(calls)
	s.webhooks.Serve(calls)
	s.barrier.ServeCalls(calls)

	mux := http.NewServeMux()
	mux.Handle("/rpc/", s.config.Token.Guard(calls))
	mux.Handle("POST "+orderapi.BranchPath, s.barrier.Handler(s.deliver))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}

// deliver checks a fence ahead of the barrier too. Once a gid's barrier rows have been purged,
// the barrier takes its undo for one that came before the action, and would answer with success.
func (s *Service) deliver(ctx context.Context, call salebranch.Call) (barrierapi.Reply, error) {
	if call.Fence {
		if err := s.store.RefuseIfVisible(ctx, call); err != nil {
			return barrierapi.Reply{}, err
		}
	}
	return Branch().Behind(s.barrier.Guard)(ctx, call)
}

// Run keeps the event log and delivers webhooks until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var running sync.WaitGroup
	running.Go(func() { s.log.Run(ctx) })
	s.webhooks.Run(ctx)
	running.Wait()
	return nil
}

// Close closes the database.
func (s *Service) Close() error { return errors.Join(s.barrier.Close(), sqldb.Close(s.db)) }
