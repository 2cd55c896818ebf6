package relay

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/internal/loop"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
	"seckill/stock-svc/stockapi"
)

const (
	gatesAtOnce = 8
	// In a wave of payments the relay rests after each round, so that the next has many orders for its three commits.
	restPerOrder, maxRest = 2 * time.Millisecond, 60 * time.Millisecond
)

func (r *Relay) relayOrders(ctx context.Context) error {
	defer func() { metrics.RelayLag.Set(time.Since(r.caughtUp).Seconds()) }()
	poll := orderapi.Poll{PassOver: r.passedOver(), Unready: r.redisIsDown.Load()}
	lines, err := orderapi.Due.Call(ctx, r.databases.Orders, poll)
	if err == nil && len(lines) > 0 {
		err = r.deliverOrders(ctx, lines)
	}
	switch {
	case len(lines) == orderapi.MaxUndelivered && err == nil:
		r.Wake()
		return nil
	case len(poll.PassOver) == 0 && err == nil:
		r.caughtUp = time.Now()
	}
	_ = loop.Sleep(ctx, min(time.Duration(len(lines))*restPerOrder, maxRest)) // it fails only when the relay is stopping
	return err
}

// MovementOf is what an order that has been paid or has ended means for its hold.
func MovementOf(order orderapi.Line) stockapi.Movement {
	movement := stockapi.Movement{
		Key: stockapi.Key{SaleID: order.SaleID, Buyer: order.Buyer, ID: order.ID}, To: stockapi.Sold,
		Refunded: order.RefundedQuantity, WrittenOff: order.WrittenOffQuantity, Returned: order.ReturnedQuantity,
	}
	if !order.Status.Live() {
		movement.To, movement.Unpaid = stockapi.Released, !order.WasPaid
	}
	return movement
}

// deliverOrders tells the stock database first, because a unit that the gate offers must be there to take.
func (r *Relay) deliverOrders(ctx context.Context, lines []orderapi.Line) error {
	var movements []stockapi.Movement
	returns := map[string][]gate.Return{}
	for _, order := range lines {
		if order.Status == orderapi.Unpaid || order.Status == orderapi.Pending {
			continue
		}
		movement := MovementOf(order)
		if movements = append(movements, movement); movement.GivesUnits() {
			returns[order.SaleID] = append(returns[order.SaleID], gate.Return{Key: movement.Key, Keeps: order.LiveUnits()})
		}
	}
	sales, err := stockapi.Move.Call(ctx, r.databases.Stock, movements)
	if err != nil {
		return err
	}
	var updates errgroup.Group
	updates.SetLimit(gatesAtOnce)
	failures := make([]error, len(sales))
	for i, sale := range sales {
		// A written-off unit comes back in the same step as the lower total, so it is never on offer.
		updates.Go(func() error {
			_, failures[i] = r.update(ctx, sale, returns[sale.ID])
			return failures[i]
		})
	}
	err = updates.Wait()
	for i, sale := range sales {
		if failures[i] != nil {
			lines = slices.DeleteFunc(lines, func(order orderapi.Line) bool { return order.SaleID == sale.ID })
		}
	}
	_, clearErr := orderapi.Clear.Call(ctx, r.databases.Orders, lines)
	return errors.Join(err, clearErr)
}
