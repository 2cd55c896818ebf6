package orderapi

import (
	"context"
	"time"

	"seckill/internal/rpc"
)

// Extension gives one unpaid order a new deadline, which must be in the future.
type Extension struct {
	ID    string    `json:"id"`
	PayBy time.Time `json:"pay_by"`
	Cause Cause     `json:"cause,omitzero"`
}

// SaleExtension moves the deadline of each of a sale's unpaid orders to PayBy, unless it is later already.
type SaleExtension struct {
	Sale  string    `json:"sale"`
	PayBy time.Time `json:"pay_by"`
	Cause Cause     `json:"cause,omitzero"`
	// After is where the last call of ExtendSome stopped.
	After int64 `json:"after,omitzero"`
}

// Progress is the reply to ExtendSome. Next is the next call's After, or 0 once there are no more orders.
type Progress struct {
	Extended int   `json:"extended"`
	Next     int64 `json:"next"`
}

// Extend moves the deadline of one order.
var Extend = &rpc.Grouped[Extension, Order]{Path: "/rpc/orders/extend"}

// ExtendSome does as much of a sale as fits one short transaction, oldest order first.
const ExtendSome rpc.Endpoint[SaleExtension, Progress] = "/rpc/orders/extend-some"

// ExtendSale extends a whole sale, and returns how many deadlines it moved. It is safe to repeat.
func ExtendSale(ctx context.Context, service rpc.Client, extension SaleExtension) (extended int, err error) {
	for {
		progress, err := ExtendSome.Call(ctx, service, extension)
		extended += progress.Extended
		if err != nil || progress.Next == 0 {
			return extended, err
		}
		extension.After = progress.Next
	}
}
