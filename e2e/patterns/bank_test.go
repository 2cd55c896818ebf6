package patterns_test

import (
	"context"
	"net"
	"net/http"
	"os"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	barrier "seckill/barrier-sql"
)

// transfer moves money between the accounts that two banks have under one id. Each pattern has accounts of its own.
type transfer struct {
	ID, Pattern     string
	Account, Amount int
	// Unwanted makes the second bank refuse.
	Unwanted bool
}

type call = barrier.Call[transfer]

type account struct {
	Pattern string `gorm:"primaryKey;size:9"`
	ID      int    `gorm:"primaryKey;autoIncrement:false"`
	Balance int
}

// entry is a bank's record of a transfer.
type entry struct {
	ID      string `gorm:"primaryKey;size:40"`
	Pattern string
}

func change(tx *gorm.DB, t transfer, by int) error {
	return tx.Model(&account{Pattern: t.Pattern, ID: t.Account}).Update("balance", gorm.Expr("balance + ?", by)).Error
}

func book(tx *gorm.DB, t transfer, by int) error {
	if by > 0 && t.Unwanted {
		return barrier.Refuse("unwanted")
	}
	if err := tx.Create(&entry{ID: t.ID, Pattern: t.Pattern}).Error; err != nil {
		return err
	}
	return change(tx, t, by)
}

// side is a bank's branch for every pattern. sign is -1 for the bank that pays.
func side(sign int) barrier.Branch[transfer] {
	return barrier.Branch[transfer]{
		Do: func(tx *gorm.DB, c call) error {
			if c.Pattern == barrier.TCC && !c.Payload.Unwanted && sign > 0 {
				return nil // money is credited only by the confirm
			}
			return book(tx, c.Payload, sign*c.Payload.Amount)
		},
		Confirm: func(tx *gorm.DB, c call) error {
			if sign < 0 {
				return nil
			}
			return book(tx, c.Payload, c.Payload.Amount)
		},
		Undo: func(tx *gorm.DB, c call) error {
			if erased := tx.Delete(&entry{ID: c.Payload.ID}); erased.RowsAffected == 0 {
				return erased.Error
			}
			return change(tx, c.Payload, -sign*c.Payload.Amount)
		},
	}
}

func openBank(ctx context.Context, dsn string) (*gorm.DB, *barrier.Guard, error) {
	db, err := gorm.Open(mysql.Open(dsn), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return nil, nil, err
	}
	guard, err := barrier.New(ctx, db, branchSecret)
	return db, guard, err
}

// serveBank is the program of a bank's process.
func serveBank(ctx context.Context, w world, bank int) error {
	_, guard, err := openBank(ctx, w.DSNs[bank])
	if err != nil {
		return err
	}
	if _, err := guard.EnableGlobal(ctx, w.flows()); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/branch", barrier.Handler(guard, side(2*bank-1)))
	mux.Handle("/check", guard.CheckHandler())
	_ = os.Remove(w.Sockets[bank]) // a killed process leaves its socket behind
	listener, err := net.Listen("unix", w.Sockets[bank])
	if err != nil {
		return err
	}
	return http.Serve(listener, mux)
}
