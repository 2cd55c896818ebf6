package bank

import (
	"context"
	"errors"
	"net/http"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/internal/sqldb"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

// Config is what the banks and their callers know of each other. Its arrays are indexed by Side.
type Config struct {
	DTM        dtmapi.Client
	Secret     string
	DSNs, URLs [2]string
}

// Flows returns a client of the coordinator.
func (c Config) Flows() *flow.Client {
	return flow.New(flow.Config{DTM: c.DTM, BranchSecret: c.Secret})
}

// operations has each bank's work. XA, AT and a message need only do.
var operations = [...]struct{ do, undo, try, confirm, cancel operation }{
	East: {do: debit, undo: refund, try: freeze, confirm: debitFrozen, cancel: unfreeze},
	West: {do: credit, undo: takeBack, try: accept, confirm: credit, cancel: nothing},
}

// Bank is one bank's database.
type Bank struct {
	DB *gorm.DB

	side      Side
	config    Config
	guard     *barrier.Guard
	stopSweep func()
}

// Open connects to a bank's database.
func Open(ctx context.Context, config Config, side Side) (_ *Bank, err error) {
	b := &Bank{side: side, config: config, stopSweep: func() {}}
	if b.DB, err = sqldb.Open(config.DSNs[side]); err != nil {
		return nil, err
	}
	if b.guard, err = barrier.New(ctx, b.DB, config.Secret); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends what Open and Serve have started.
func (b *Bank) Close() {
	b.stopSweep()
	_ = sqldb.Close(b.DB) // nothing is left to write
}

// OpenAccounts makes the tables, and gives each pattern accounts from 1 to count.
func (b *Bank) OpenAccounts(ctx context.Context, count int, balance int64) error {
	var accounts []Account
	for _, pattern := range Patterns {
		for i := range count {
			accounts = append(accounts, Account{Pattern: pattern, ID: i + 1, Balance: balance})
		}
	}
	if err := b.DB.WithContext(ctx).AutoMigrate(&Account{}, &Booking{}); err != nil {
		return err
	}
	return b.DB.WithContext(ctx).Create(accounts).Error
}

// Serve returns the bank's service, for its URL in the Config.
func (b *Bank) Serve(ctx context.Context) (http.Handler, error) {
	stop, err := b.guard.EnableGlobal(ctx, b.config.Flows())
	if err != nil {
		return nil, err
	}
	b.stopSweep = stop
	work, mux := operations[b.side], http.NewServeMux()
	mux.Handle("/branch", barrier.Handler(b.guard, barrier.Branch[Transfer]{Do: work.do.step, Undo: work.undo.step}))
	mux.Handle("/tcc", barrier.Handler(b.guard, barrier.Branch[Transfer]{Do: work.try.step, Confirm: work.confirm.step, Undo: work.cancel.step}))
	mux.Handle("/check", b.guard.CheckHandler())
	mux.Handle("POST /do", b.plain(work.do))
	mux.Handle("POST /undo", b.plain(work.undo))
	return mux, nil
}

func (work operation) step(tx *gorm.DB, call barrier.Call[Transfer]) error {
	return work(tx, call.Payload)
}

// plain serves the control. Like a branch, it finishes the work even if its caller has gone.
func (b *Bank) plain(work operation) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var t Transfer
		err := jsonx.Read(r.Body, &t)
		if err == nil {
			err = sqldb.Transact(context.WithoutCancel(r.Context()), b.DB, func(tx *gorm.DB) error { return work(tx, t) })
		}
		if _, refused := errors.AsType[barrierapi.Refusal](err); refused {
			http.Error(w, err.Error(), http.StatusConflict)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

// Deposit is a local write to an account, outside any global transaction. It waits for row
// locks and for AT's global locks, however long that takes. The bank must be served.
func (b *Bank) Deposit(ctx context.Context, pattern Pattern, account int, amount int64) error {
	for {
		err := b.guard.RespectLocks(ctx, func(tx *gorm.DB) error { return add(tx, Transfer{Pattern: pattern, Account: account}, amount) })
		if !errors.Is(err, barrier.ErrLocked) || ctx.Err() != nil {
			return err
		}
	}
}
