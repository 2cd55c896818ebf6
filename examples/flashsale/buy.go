package main

import (
	"context"
	"crypto/rand"

	"seckill/orchestrator/flow"
)

// pattern is the one word to change: flow.AT or flow.XA.
var pattern = flow.AT

type shop struct {
	flows  *flow.Client
	stock  flow.Branch[int]
	orders flow.Branch[Order]
}

// buy is the method that Seata's tutorials mark @GlobalTransactional. If the order cannot be saved, the seat comes back.
func (s shop) buy(ctx context.Context, course int, buyer string) (flow.Outcome, error) {
	return s.flows.Global(ctx, "course-"+rand.Text()[:12], pattern, func(ctx context.Context) error {
		if err := s.stock.Call(ctx, course); err != nil {
			return err
		}
		return s.orders.Call(ctx, Order{CourseID: course, Buyer: buyer})
	})
}
