package saletest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

// Crowd is buyers who keep buying, and who pay for, cancel, get a refund for or just keep their orders.
type Crowd struct {
	sale    Sale
	stop    func()
	ordered atomic.Int64
	// Stack gives the crowd its credentials. A test may replace it at any time.
	Stack atomic.Pointer[rig.Rig]

	mu     sync.Mutex
	errors []error
}

// Rush starts a crowd of size buyers at a time.
func (s Sale) Rush(size int) *Crowd {
	ctx, cancel := context.WithCancel(s.T.Context())
	var running sync.WaitGroup
	c := &Crowd{sale: s, stop: func() { cancel(); running.Wait() }}
	c.Stack.Store(s.Stack)
	for worker := range size {
		running.Go(func() {
			for turn := 0; ctx.Err() == nil; turn++ {
				err := c.shop(fmt.Sprint("buyer-", worker, "-", turn), worker+turn)
				if err != nil && !problem.Is(err, problem.SoldOut) {
					c.mu.Lock()
					c.errors = append(c.errors, err)
					c.mu.Unlock()
				}
				if err != nil {
					_ = loop.Sleep(ctx, books.Poll)
				}
			}
		})
	}
	s.T.Cleanup(c.stop)
	return c
}

func (c *Crowd) shop(buyer string, habit int) error {
	ctx := c.sale.T.Context()
	purchase, err := insist(c, func(stack *rig.Rig) (shopapi.Purchase, error) {
		return stack.Buyer(buyer).Buy(ctx, c.sale.ID, "key", shopapi.NewPurchase{}, 30)
	})
	if err != nil {
		return err
	}
	if purchase.Status != shopapi.Ordered {
		return fmt.Errorf("purchase %s is %s %s", purchase.ID, purchase.Status, purchase.Reason)
	}
	c.ordered.Add(1)
	type step = func(*rig.Rig) (shopapi.Order, error)
	id := purchase.ID
	cancel := func(stack *rig.Rig) (shopapi.Order, error) { return stack.Buyer(buyer).Cancel(ctx, id) }
	pay := func(stack *rig.Rig) (shopapi.Order, error) { return stack.Payments.Pay(ctx, id, "pay-"+id, Price) }
	refund := func(restock bool) step {
		return func(stack *rig.Rig) (shopapi.Order, error) { return stack.Operator.Refund(ctx, id, restock) }
	}
	habits := [][]step{{}, {cancel}, {pay}, {pay, refund(true)}, {pay, refund(false)}}
	for _, next := range habits[habit%len(habits)] {
		if _, err := insist(c, next); err != nil {
			return err
		}
	}
	return nil
}

// insist sends a request again if it got no answer at all, as when a restart has closed its connection.
func insist[Reply any](c *Crowd, request func(*rig.Rig) (Reply, error)) (Reply, error) {
	for {
		reply, err := request(c.Stack.Load())
		if _, answered := errors.AsType[*problem.Error](err); err == nil || answered || loop.Sleep(c.sale.T.Context(), books.Poll) != nil {
			return reply, err
		}
	}
}

// Ordered counts the orders that the crowd has been told of.
func (c *Crowd) Ordered() int64 { return c.ordered.Load() }

// Await waits until the crowd has got that many more orders.
func (c *Crowd) Await(orders int64) {
	c.sale.T.Helper()
	goal := c.Ordered() + orders
	c.sale.Eventually(func(t *assert.CollectT) { require.GreaterOrEqual(t, c.Ordered(), goal) })
}

// Stop lets each buyer finish, and returns all that went wrong for them, other than sold_out.
func (c *Crowd) Stop() []error {
	c.stop()
	return c.errors
}

// AgreeAsTheyAre checks by SQL that the databases agree, however many orders are live.
func (s Sale) AgreeAsTheyAre() {
	s.T.Helper()
	s.Agree(s.ID, len(s.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND status IN ('unpaid', 'paid')", s.ID)))
}
