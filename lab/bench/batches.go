package bench

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/internal/batch"
	"seckill/internal/salebranch"
	"seckill/internal/sqldb"
	ordersvc "seckill/order-svc"
	"seckill/stack/rig"
	stocksvc "seckill/stock-svc"
)

// waitingCrowd is enough buyers to fill the larger batches, each waiting for their order.
const waitingCrowd = 1024

var batchSizes = []int{1, 4, 16, 64, 256, 1024}

// point is one batch size's result.
type point struct {
	size      int
	perSecond float64
	latency   time.Duration
	// direct is the rate of the same rows with no gate, no DTM and no barrier.
	direct float64
}

func (b *bench) batches(ctx context.Context) error {
	var points []point
	for _, size := range batchSizes {
		result, err := b.hotSale(ctx, batch.Saga, batchOf(size), b.scaled(waitingCrowd))
		if err != nil {
			return err
		}
		direct, err := b.directRate(ctx, size)
		if err != nil {
			return err
		}
		b.row(fmt.Sprint("--batch ", size), "%s orders/s; order %s; with no distributed transaction %s/s", whole(result.perSecond), result.latency(), whole(direct))
		points = append(points, point{size: size, perSecond: result.perSecond, latency: result.percentile(50), direct: direct})
	}
	if b.Chart == "" {
		return nil
	}
	return writeChart(b.Chart, points)
}

// directRate runs the services' own functions in two plain transactions. A crash between the two would lose an order.
func (b *bench) directRate(ctx context.Context, size int) (rate float64, err error) {
	err = b.withShop(ctx, rig.Options{}, func(s *shop) error {
		if err := s.createSale(ctx, "direct", batch.Saga, plenty); err != nil {
			return err
		}
		if err := s.Process(rig.API).Stop(); err != nil {
			return err
		}
		stock, err := sqldb.Open(s.StockDSN)
		if err != nil {
			return err
		}
		defer func() { _ = sqldb.Close(stock) }()
		var written atomic.Int64
		writers, ctx := errgroup.WithContext(ctx)
		began := time.Now()
		for range max(4, textbookCrowd/size) {
			writers.Go(func() (err error) {
				for err == nil && time.Since(began) < b.Duration {
					call := directCall(int(written.Add(int64(size))), size)
					if err = sqldb.Transact(ctx, stock, func(tx *gorm.DB) error { return stocksvc.Branch().Do(tx, call) }); err == nil {
						err = sqldb.Transact(ctx, s.orders, func(tx *gorm.DB) error { return ordersvc.Branch().Do(tx, call) })
					}
				}
				return err
			})
		}
		err = writers.Wait()
		rate = float64(written.Load()) / time.Since(began).Seconds()
		return err
	})
	return rate, err
}

func directCall(last, size int) salebranch.Call {
	terms := batch.Terms{Sale: "direct", Mode: batch.Saga, Price: 999, Currency: "USD", Limit: 1, PayWithin: 3600, Epoch: math.MaxInt64}
	lot := batch.Lot{Terms: terms, At: time.Now().UnixMilli()}
	for i := last - size; i < last; i++ {
		buyer := buyerName(i)
		lot.Purchases = append(lot.Purchases, batch.Purchase{ID: buyer[5:] + buyer[5:], Buyer: buyer, Quantity: 1})
	}
	return salebranch.Call{Delivery: barrier.Delivery{GID: fmt.Sprintf("direct-%015d", last), Pattern: barrier.Saga}, Payload: batch.Batch{lot}}
}
