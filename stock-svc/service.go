// Package stocksvc is the stock service: the only role that opens the stock database.
package stocksvc

import (
	"context"
	"errors"
	"net/http"

	"gorm.io/gorm"

	"seckill/internal/salebranch"
	"seckill/internal/secret"
	"seckill/internal/sqldb"
	"seckill/stock-svc/internal/store"
	"seckill/stock-svc/stockapi"
)

// Config is everything that the stock role needs.
type Config struct {
	DSN string
	// Token guards the calls of stockapi and the branch. BranchSecret opens the branch only to transactions that version 0.1 stored.
	Token        secret.Pair
	BranchSecret secret.Pair
}

// Service is a running stock service.
type Service struct {
	config  Config
	db      *gorm.DB
	store   *store.Store
	barrier *salebranch.Guard
}

// Branch is the stock's part in a purchase.
func Branch() salebranch.Branch {
	return salebranch.Branch{Do: store.Hold, Confirm: store.ConfirmHold, Undo: store.UndoHold}
}

// Open connects to the database and migrates it.
func Open(ctx context.Context, config Config) (*Service, error) {
	db, err := sqldb.Open(config.DSN)
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, db: db}
	if s.store, err = store.Open(ctx, db); err == nil {
		s.barrier, err = salebranch.Open(ctx, config.DSN, config.Token, config.BranchSecret)
	}
	if err != nil {
		return nil, errors.Join(err, sqldb.Close(db))
	}
	return s, nil
}

// Handler serves the branch and the calls of stockapi.
func (s *Service) Handler() http.Handler {
	calls := http.NewServeMux()
	stockapi.CreateSale.Serve(calls, s.store.CreateSale)
	stockapi.GetSale.Serve(calls, s.store.GetSale)
	stockapi.ListSales.Serve(calls, s.store.ListSales)
	stockapi.ListPublicSales.Serve(calls, s.store.ListPublicSales)
	stockapi.EditSale.Serve(calls, s.store.EditSale)
	stockapi.Restock.Serve(calls, s.store.Restock)
	stockapi.DeleteSale.Serve(calls, s.store.DeleteSale)
	stockapi.ReadBalance.Serve(calls, s.store.ReadBalance)
	stockapi.WithUnsoldHolds.Serve(calls, s.store.WithUnsoldHolds)
	stockapi.ListUndelivered.Serve(calls, s.store.ListUndelivered)
	stockapi.ClearChanges.Serve(calls, s.store.ClearChanges)
	stockapi.ClearSale.Serve(calls, s.store.ClearSale)
	stockapi.Enter.Serve(calls, s.store.Enter)
	stockapi.ReadEntries.Serve(calls, s.store.ReadEntries)
	stockapi.Withdraw.Serve(calls, s.store.Withdraw)
	stockapi.ListResults.Serve(calls, s.store.ListResults)
	stockapi.DueDraws.Serve(calls, s.store.DueDraws)
	stockapi.AdvanceDraw.Serve(calls, s.store.AdvanceDraw)
	stockapi.SetBlock.Serve(calls, s.store.SetBlock)
	stockapi.BlocksSince.Serve(calls, s.store.BlocksSince)
	stockapi.ListBlocks.Serve(calls, s.store.ListBlocks)
	stockapi.Erase.Serve(calls, s.store.Erase)
	stockapi.FindHolds.Serve(calls, s.store.FindHolds)
	stockapi.BuyerHolds.Serve(calls, s.store.BuyerHolds)
	stockapi.CountOrdered.Serve(calls, s.store.CountOrdered)
	stockapi.Fail.Serve(calls, s.store.Fail)
	stockapi.ListFailed.Serve(calls, s.store.ListFailed)
	stockapi.Move.Serve(calls, s.store.Move)
	stockapi.Snapshot.Serve(calls, s.store.Snapshot)
	stockapi.FindPurchase.Serve(calls, s.store.FindPurchase)
	stockapi.Mend.Serve(calls, s.store.Mend)
	s.barrier.ServeCalls(calls)

	mux := http.NewServeMux()
	mux.Handle("/", s.config.Token.Guard(calls))
	mux.Handle("POST "+stockapi.BranchPath, s.barrier.Handler(Branch().Behind(s.barrier.Guard)))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}

// Close closes the database's pools.
func (s *Service) Close() error { return errors.Join(s.barrier.Close(), sqldb.Close(s.db)) }
