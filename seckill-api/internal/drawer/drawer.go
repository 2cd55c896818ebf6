// Package drawer runs draws: it takes entries, and turns those that the stock database offers units
// to into ordinary purchases. That database decides who is next, and a ticket's purchase always has
// the same id. So any number of drawers may run, and each may die at any point.
package drawer

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/relay"
	"seckill/seckill-api/internal/shop"
	"seckill/stock-svc/stockapi"
)

const (
	// A unit that comes back must reach the next entrant within two seconds.
	pollInterval = 500 * time.Millisecond
	// Each sale's turn has a bound, so that sales whose winners are stuck leave room for the others.
	maxSalesAtOnce = 16
	maxTurn        = 2 * time.Second
	logInterval    = 10 * time.Second
)

// Drawer is one process's drawer.
type Drawer struct {
	gates     gate.Gates
	databases outcomes.Finder
	relay     *relay.Relay
	shop      *shop.Shop
}

// New returns a drawer.
func New(gates gate.Gates, databases outcomes.Finder, relay *relay.Relay, shop *shop.Shop) *Drawer {
	return &Drawer{gates: gates, databases: databases, relay: relay, shop: shop}
}

// Run gives each draw that has work a turn, until ctx ends.
func (d *Drawer) Run(ctx context.Context) {
	var running sync.WaitGroup
	var inTurn sync.Map
	slots, complain := make(chan struct{}, maxSalesAtOnce), rate.Sometimes{Interval: logInterval}
	loop.Every(ctx, "draws", pollInterval, nil, func(ctx context.Context) error {
		due, err := stockapi.DueDraws.Call(ctx, d.databases.Stock, rpc.None{})
		for _, sale := range due {
			if _, already := inTurn.LoadOrStore(sale, true); already {
				continue
			}
			running.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots; inTurn.Delete(sale) }()
				if err := d.takeTurn(ctx, sale); err != nil && ctx.Err() == nil {
					complain.Do(func() { slog.Warn("delayed, and trying again", "work", "draw", "sale", sale, "error", err) })
				}
			})
		}
		return err
	})
	running.Wait()
}

// takeTurn sends a sale's offers and reports how they end, for as long as some do.
func (d *Drawer) takeTurn(ctx context.Context, sale string) error {
	progress, delivered := stockapi.Progress{Sale: sale}, int64(0)
	for end := time.Now().Add(maxTurn); ; {
		offers, err := stockapi.AdvanceDraw.Call(ctx, d.databases.Stock, progress)
		if err != nil {
			return err
		}
		// This only saves time: if it fails, the sale is still marked for the relay.
		if offers.Sale.Version != delivered && d.relay.DeliverSale(ctx, offers.Sale) == nil {
			delivered = offers.Sale.Version
		}
		if len(offers.Entries) == 0 || time.Now().After(end) {
			return nil
		}
		if progress, err = d.send(ctx, offers); err != nil || len(progress.Won)+len(progress.Lost) == 0 {
			return err
		}
	}
}
