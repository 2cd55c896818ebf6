package shopapi

import (
	"context"
	"fmt"
	"io"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// These are short forms of the calls that programs make most. Any route can be called with its Call method.

// Sale calls GetSale.
func (c Client) Sale(ctx context.Context, sale string) (Sale, error) {
	return GetSale.Call(ctx, c, SalePath{sale})
}

// Buy sends a purchase, and waits up to waitSeconds for it to end. The key may be empty.
func (c Client) Buy(ctx context.Context, sale, key string, purchase NewPurchase, waitSeconds int) (Purchase, error) {
	return Buy.Call(ctx, c, PurchaseRequest{Sale: sale, Key: Key(key), Wait: Wait(waitSeconds), Body: purchase})
}

// Purchase calls GetOwnPurchase.
func (c Client) Purchase(ctx context.Context, sale, id string, waitSeconds int) (Purchase, error) {
	return GetOwnPurchase.Call(ctx, c, PurchaseQuery{PurchasePath{sale, id}, Wait(waitSeconds)})
}

// Cancel calls CancelOwnOrder.
func (c Client) Cancel(ctx context.Context, id string) (Order, error) {
	return CancelOwnOrder.Call(ctx, c, OrderPath{id})
}

// CreateSale creates a sale, or finds it if the same request has created it.
func (c Client) CreateSale(ctx context.Context, sale string, terms NewSale) (Sale, error) {
	return CreateSale.Call(ctx, c, ToSale[NewSale]{sale, terms})
}

// EditSale changes a sale.
func (c Client) EditSale(ctx context.Context, sale string, edit SaleEdit) (Sale, error) {
	return EditSale.Call(ctx, c, ToSale[SaleEdit]{sale, edit})
}

// Restock calls RestockSale.
func (c Client) Restock(ctx context.Context, sale, key string, units int64) (Sale, error) {
	return RestockSale.Call(ctx, c, RestockRequest{sale, Key(key), Restock{Units: units}})
}

// Switches has the routes that take only a sale's id and change its status, by their verbs.
var Switches = map[string]Route[SalePath, Sale]{"pause": PauseSale, "resume": ResumeSale, "close": CloseSale}

// Switch does one of "pause", "resume" and "close" to a sale.
func (c Client) Switch(ctx context.Context, sale, action string) (Sale, error) {
	chosen, ok := Switches[action]
	if !ok {
		return Sale{}, fmt.Errorf("%q is not pause, resume or close", action)
	}
	return chosen.Call(ctx, c, SalePath{sale})
}

// Stats calls GetStats.
func (c Client) Stats(ctx context.Context, sale string) (Stats, error) {
	return GetStats.Call(ctx, c, SalePath{sale})
}

// Audit calls AuditSale.
func (c Client) Audit(ctx context.Context, sale string) (Audit, error) {
	return AuditSale.Call(ctx, c, SalePath{sale})
}

// Export opens ExportOrders. The status may be empty.
func (c Client) Export(ctx context.Context, sale string, status orderapi.Status) (io.ReadCloser, error) {
	return ExportOrders.Open(ctx, c, ExportQuery{sale, status})
}

// PurchasesOf calls ListPurchases.
func (c Client) PurchasesOf(ctx context.Context, sale, buyer string, p page.Request) (page.List[Purchase], error) {
	return ListPurchases.Call(ctx, c, PurchasesQuery{SalePage{sale, p}, buyer})
}

// FindOrders calls ListOrders.
func (c Client) FindOrders(ctx context.Context, q orderapi.Query) (page.List[Order], error) {
	return ListOrders.Call(ctx, c, OrdersQuery{OwnOrdersQuery{q.Sale, q.Status, q.Page}, q.Buyer})
}

// FindOrder calls GetOrder.
func (c Client) FindOrder(ctx context.Context, id string) (Order, error) {
	return GetOrder.Call(ctx, c, OrderPath{id})
}

// CancelAny calls CancelOrder.
func (c Client) CancelAny(ctx context.Context, id string) (Order, error) {
	return CancelOrder.Call(ctx, c, OrderPath{id})
}

// Pay calls ReportPayment.
func (c Client) Pay(ctx context.Context, id, reference string, amount int64) (Order, error) {
	return ReportPayment.Call(ctx, c, ToOrder[PaymentReport]{id, PaymentReport{Reference: reference, Amount: &amount}})
}

// Refund calls RefundOrder.
func (c Client) Refund(ctx context.Context, id string, restock bool) (Order, error) {
	return RefundOrder.Call(ctx, c, ToOrder[Refund]{id, Refund{&restock}})
}

// Payments calls ListPayments.
func (c Client) Payments(ctx context.Context, q orderapi.PaymentQuery) (page.List[Payment], error) {
	return ListPayments.Call(ctx, c, PaymentsQuery{q.Status, q.Reference, q.Page})
}

// SettleRefund records that a refund which was due has been made.
func (c Client) SettleRefund(ctx context.Context, reference string) (Payment, error) {
	return SettleRefund.Call(ctx, c, PaymentPath{reference})
}

// Barriers calls GetBarriers.
func (c Client) Barriers(ctx context.Context, gid string) (Barriers, error) {
	return GetBarriers.Call(ctx, c, TransactionPath{gid})
}
